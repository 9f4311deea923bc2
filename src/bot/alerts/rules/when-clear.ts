import { kindNamed } from '../../../engine/index.js';
import { type Ending, type Incident, isOpen, type Lull, type StuckPeriod } from './incident.js';
import { isController, LABEL_GROUP } from './subject.js';
import { type Observation, SWEEP_EVERY_MS } from './while-stuck.js';
import { hasStarted, type WorkloadState } from './workload-state.js';

const HOUR_MS = 3_600_000;
const LOOK_AGAIN_MS: Record<Lull, number> = { started: 2000, replacing: SWEEP_EVERY_MS, 'between-runs': 15_000 };

function outcomeOfService({ counts }: WorkloadState, { counts: before }: Incident, { peakDesired }: StuckPeriod) {
  if (counts.desired === 0) return 'scaled';
  if (counts.started < counts.desired) return 'replacing';
  if (counts.desired < peakDesired && counts.started <= before.started) return 'scaled';
  return counts.serving < counts.desired ? 'started' : 'recovered';
}

function outcomeOfBatch({ subject, objects, pods }: WorkloadState, { witness, since }: StuckPeriod) {
  // Kubernetes keeps whole seconds.
  const after = witness?.createdAt ?? since - 1000;
  if (pods.some((pod) => hasStarted(pod) && (pod.uid === witness?.uid || pod.createdAt > after))) return 'recovered';
  const runsAgain = objects.some((object) => isController(object) && object.kind === 'CronJob' && !object.suspended);
  if (runsAgain || subject.kind === LABEL_GROUP) return 'between-runs';
  if (objects.length > 0) return 'stopped';
  // A custom resource shows only through its pods, and its operator may be about to make new ones.
  return kindNamed(subject.kind) ? 'deleted' : 'replacing';
}

/** Why a subject that was stuck no longer is. */
function outcomeOf(incident: Incident, shortfall: StuckPeriod, { state, policy }: Observation): Ending | Lull {
  if (policy.ignored && state.target) return 'ignored';
  return state.counts.service ? outcomeOfService(state, incident, shortfall) : outcomeOfBatch(state, shortfall);
}

/** A CronJob's thread outlasts the gap between daily runs. */
function patienceFor(lull: Lull, { state, policy }: Observation): number {
  if (lull === 'started' || (lull === 'replacing' && state.objects.length === 0)) return policy.causeLastsFor;
  return state.subject.kind === 'CronJob' ? 25 * HOUR_MS : HOUR_MS;
}

/** An ending of `started` becomes a recovery if the pods turn ready while the record is kept. */
function afterTheEnd(incident: Incident, { state: { counts }, now }: Observation): Incident {
  const { episode } = incident;
  if (episode?.ended?.how !== 'started' || counts.desired === 0) return { ...incident, checkAt: undefined };
  if (counts.serving < counts.desired) return { ...incident, checkAt: now + SWEEP_EVERY_MS };
  return { ...incident, counts, checkAt: undefined, episode: { ...episode, ended: { how: 'recovered', at: now } } };
}

/** The incident once nothing of its subject is stuck, or it is ignored; undefined if there is nothing to remember. */
export function clear(incident: Incident, look: Observation): Incident | undefined {
  const { shortfall } = incident;
  const { state, now } = look;
  if (!shortfall) return afterTheEnd(incident, look);

  const outcome = outcomeOf(incident, shortfall, look);
  const lull = outcome === 'between-runs' || outcome === 'replacing' || outcome === 'started' ? outcome : undefined;
  if (lull && (lull !== 'started' || isOpen(incident))) {
    const since = shortfall.lull?.why === lull ? shortfall.lull.since : now;
    if (now - since < patienceFor(lull, look)) {
      const checkAt = now + LOOK_AGAIN_MS[lull];
      return { ...incident, shortfall: { ...shortfall, lull: { why: lull, since } }, checkAt };
    }
  }
  const over = { ...incident, shortfall: undefined, cause: undefined, checkAt: undefined };
  if (!isOpen(incident)) return incident.episode && over;
  const how = outcome === 'between-runs' || outcome === 'replacing' ? 'stopped' : outcome;
  return {
    ...over,
    counts: state.counts,
    episode: { since: shortfall.since, ended: { how, at: now } },
    checkAt: how === 'started' ? now + LOOK_AGAIN_MS.started : undefined,
  };
}
