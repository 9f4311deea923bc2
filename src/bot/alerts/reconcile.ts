import { isDeepStrictEqual } from 'node:util';
import { EVERYTHING } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { Target } from '../../engine/index.js';
import { renderForViewer } from '../../engine/index.js';
import { found, type Lookup } from '../../model/lookup.js';
import { podRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { withSnapshot } from '../core/diagnose.js';
import { defineJob, enqueue } from '../core/job.js';
import { unlessRefused } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import { recordEpisode } from './episode.js';
import { confirmsClear, diagnoseStuck } from './observe.js';
import { incidentsOf, RECHECK, RECONCILE, requestPublish } from './records.js';
import { byImpact, channelOf, diagnosisGistOf, type Incident, isOpen } from './rules/incident.js';
import { policyFor } from './rules/routing.js';
import { clear } from './rules/when-clear.js';
import { assess, type Observation, SWEEP_EVERY_MS, track } from './rules/while-stuck.js';
import { readWorkloadState } from './rules/workload-state.js';
import { changeThread } from './threads.js';

/** Changes that come together are published together, so that the worst hit are placed first. */
const GATHER_MS = 500;
/** The cache and a live read disagree, and one of them is about to catch up. */
const CATCH_UP_MS = 2000;
const LOCK_WAIT_MS = 15_000;
/** Re-check diagnoses as many workloads as a message shows in full. The sweep keeps the rest current. */
const MOST_RECHECKED = 5;

interface Request {
  readonly key: string;
  readonly firstSeenAt?: number | undefined;
  /** Diagnose even if it is not yet time. */
  readonly force?: boolean;
}

type Step = (current: Incident | undefined) => Incident | undefined;

async function stepWhileStuck(
  services: WorkerServices,
  { firstSeenAt, force }: Request,
  previous: Incident | undefined,
  look: Observation,
  target: Target,
  snapshot: Snapshot,
): Promise<Step> {
  const { cluster, config } = services;
  const { state, now } = look;
  const tracked = (current: Incident | undefined) => track(current, look, target, firstSeenAt);
  const applied = await services.features.appliedFixOf(services, target, EVERYTHING);
  // While a fix's pods start, a diagnosis would only describe the old ones.
  if (applied?.state === 'starting') return (current) => ({ ...tracked(current), checkAt: now + SWEEP_EVERY_MS });
  // Whoever undoes a fix is watching, so the alert does not wait to come back.
  const isJustUndone =
    applied?.undone && now - applied.undone.at < look.policy.pendingFor && !(previous && isOpen(previous));
  if (!force && !isJustUndone && tracked(previous).checkAt > now) return tracked;

  const diagnosed = async (lookup: Lookup): Promise<Step> => {
    const report = await unlessRefused(
      diagnoseStuck(services, { target, counts: state.counts }, snapshot, { fixes: false, lookup }),
    );
    const pod = report?.pod ? found(await lookup.get(podRef(report.pod))) : undefined;
    const policy = policyFor(config, cluster.name, state, snapshot, pod?.metadata.annotations);
    const viewer = viewerOf(config.access.rules.length > 0 ? [target.namespace] : EVERYTHING, snapshot);
    const finding = report && { causes: report.causes, summary: renderForViewer(report, viewer).summary };
    return (current) =>
      assess(tracked(current), { ...look, policy: isJustUndone ? { ...policy, pendingFor: 0 } : policy }, finding);
  };
  // A workload that has not changed is checked on shared reads. Those may be old, so any news needs live ones.
  if (!force && cluster.sharedLookup && previous?.cause && tracked(previous).checkAt === previous.checkAt) {
    const step = await diagnosed(cluster.sharedLookup);
    const next = step(previous);
    if (next && next.cause?.since === previous.cause.since && isOpen(next) === isOpen(previous)) return step;
  }
  return diagnosed(cluster.lookup);
}

async function stepWhenClear(
  services: WorkerServices,
  previous: Incident,
  look: Observation,
  snapshot: Snapshot,
): Promise<Step> {
  const { subject, target } = look.state;
  const isUnseen = snapshot.gaps.some(
    ({ kind, namespace = subject.namespace, name }) =>
      ['Pod', subject.kind].includes(kind) &&
      namespace === subject.namespace &&
      (name === undefined || name === subject.name || name === previous.shortfall?.witness?.name),
  );
  if (isUnseen) return (current) => current;
  const next = clear(previous, look);
  const resolves = isOpen(previous) && !(next && isOpen(next)) && !target;
  if (resolves && !(await confirmsClear(services, previous, look.state))) {
    return (current) => current && { ...current, checkAt: look.now + CATCH_UP_MS };
  }
  return (current) => current && clear(current, look);
}

const asStored = (incident: Incident | undefined): unknown => incident && JSON.parse(JSON.stringify(incident));

async function advance(services: WorkerServices, request: Request, snapshot: Snapshot): Promise<void> {
  const { cluster, config, clock, log } = services;
  const { key } = request;
  const incidents = incidentsOf(services, cluster.name);
  const previous = await incidents.get(key);
  const state = readWorkloadState(key, snapshot, config.alerts.groupJobsBy);
  const look = { state, policy: policyFor(config, cluster.name, state, snapshot), now: clock.now() };
  const step =
    state.target && !look.policy.ignored
      ? await stepWhileStuck(services, request, previous, look, state.target, snapshot)
      : previous && (await stepWhenClear(services, previous, look, snapshot));
  if (!step || cluster.health().stale) return;

  const next = await incidents.update(key, (current) => {
    const changed = step(current);
    return isDeepStrictEqual(asStored(changed), current) ? current : changed;
  });
  const gistOf = (incident?: Incident) =>
    incident?.shortfall && [incident.shortfall.lull?.why, diagnosisGistOf(incident)].join();
  const target = (next ?? previous)?.target;
  if (target && gistOf(next) !== gistOf(previous)) await services.features.refreshAnswers(services, target);
  if (!next) return;
  if (isOpen(next) !== (previous !== undefined && isOpen(previous))) {
    const fields = { cluster: cluster.name, key, cause: next.lastingCause?.code, how: next.episode?.ended?.how };
    log.info(fields, isOpen(next) ? 'incident opened' : 'incident resolved');
  }
  const channel = next.episode && channelOf(next);
  const shown = (incident?: Incident) => asStored(incident && { ...incident, checkAt: undefined });
  if (channel && !isDeepStrictEqual(shown(next), shown(previous))) {
    await requestPublish(services, cluster.name, channel, GATHER_MS);
  }
  await recordEpisode(services, next, state);
  const delayMs = (next.checkAt ?? 0) - look.now;
  if (delayMs > 0 && delayMs < SWEEP_EVERY_MS) {
    await enqueue(services, RECONCILE, cluster.name, { key }, { delayMs, dedupeKey: `${key}@${next.checkAt}` });
  }
}

/** Brings one subject's record into line with the cluster. A stale cache changes nothing; the sweep will ask again. */
async function reconcileNow(services: WorkerServices, request: Request): Promise<void> {
  if (services.cluster.health().stale) return;
  await services.records.withLock(
    `incident/${services.cluster.name}/${request.key}`,
    () => withSnapshot(services, (snapshot) => advance(services, request, snapshot)),
    { waitMs: LOCK_WAIT_MS },
  );
}

export const reconcile = defineJob({ ...RECONCILE, run: (request, services) => reconcileNow(services, request) });

export const recheck = defineJob({
  ...RECHECK,
  async run({ thread }, services) {
    const incidents = await incidentsOf(services, services.cluster.name).mirrored();
    const members = incidents.filter((incident) => incident.thread?.id === thread && isOpen(incident)).sort(byImpact);
    for (const { key } of members.slice(0, MOST_RECHECKED)) await reconcileNow(services, { key, force: true });
    await changeThread(services, thread, {});
  },
});
