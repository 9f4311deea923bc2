import { conditionOf } from '../../model/pod.js';
import { agree, count, duration, join, list, plain, quote, say, type Text } from '../../model/text.js';
import type { Blocker, Plugin } from '../filters/blocker.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Diagnosis } from '../pipeline/diagnosis.js';
import { nearestMisses } from './room.js';

/** How each plugin's refusals read, in every supported version. */
const WORDINGS: [Plugin, RegExp][] = [
  ['NodeUnschedulable', /were unschedulable/],
  ['TaintToleration', /had (untolerated )?taint/],
  ['NodeAffinity', /didn't match Pod's node affinity/],
  ['NodePorts', /didn't have free ports/],
  ['NodeResourcesFit', /Insufficient |Too many pods/],
  ['VolumeRestrictions', /no available disk|ReadWriteOncePod/],
  ['NodeVolumeLimits', /exceed max volume count|CSI driver is not installed/],
  [
    'VolumeBinding',
    /unbound immediate|volume node affinity|PersistentVolume's node affinity|volumes to bind|free storage/,
  ],
  ['VolumeZone', /no available volume zone/],
  ['PodTopologySpread', /topology spread constraints/],
  ['InterPodAffinity', /pod affinity rules|anti-affinity rules/],
  ['NodeDeclaredFeatures', /declared features|required features/],
];

/** Karpenter and Stork write `FailedScheduling` events too, in other words. */
const REFUSAL = /^0\/(\d+) nodes are available|^no nodes available/;

/** What follows the refusals: the verdict on preemption, which we give ourselves, and stray words of 1.34. */
const AFTERTHOUGHTS = /\s*(no new claims to deallocate|preemption:).*$|(?<=\.) not found$/s;

function latestWord({ pod, events }: CauseContext): { message: string; at: number | undefined } | undefined {
  const condition = conditionOf(pod, 'PodScheduled');
  const failures = events.filter(({ reason }) => reason === 'FailedScheduling');
  const stated =
    condition?.status === 'False' && condition.reason !== 'SchedulingGated' ? condition.message : undefined;
  const message = stated || failures.find((event) => REFUSAL.test(event.message))?.message;
  // An event holds only the start of a long message.
  const event = failures.find((candidate) => message?.startsWith(candidate.message.replace(/ \.\.\.$/, '')));
  return message ? { message, at: event?.lastAt } : undefined;
}

function unconfirmedPlugins(message: string, { placement }: CauseContext): Plugin[] {
  const isFrom = (plugin: Plugin) => (blocker: Blocker) => blocker.plugin === plugin;
  return WORDINGS.filter(([, wording]) => wording.test(message))
    .map(([plugin]) => plugin)
    .filter((plugin) => !placement.all.some(({ blockers }) => blockers.some(isFrom(plugin))));
}

/** The scheduler's latest word on the pod. Where we differ, the note says what could explain that, and no more. */
export function compareWithScheduler(context: CauseContext): Diagnosis<Text>['scheduler'] {
  const { placement, now, snapshot } = context;
  const latest = latestWord(context);
  if (!latest) return null;
  const refusals = latest.message.replace(AFTERTHOUGHTS, '');
  const message = quote(refusals);
  const refusal = REFUSAL.exec(latest.message);
  const nodesSeen = refusal ? Number(refusal[1] ?? 0) : placement.all.length;
  const notes: Text[] = [];
  if (nodesSeen !== placement.all.length && !snapshot.lacks('Node')) {
    notes.push(
      say`The scheduler saw ${count(nodesSeen, 'node')}, and there ${agree(placement.all.length, 'is', 'are')} now ${placement.all.length}.`,
    );
  }
  const age = latest.at === undefined ? plain('') : say` (it is ${duration(now - latest.at)} old)`;
  const unconfirmed = unconfirmedPlugins(refusals, context);
  if (placement.fitting.length > 0) {
    const names = nearestMisses(placement.fitting, 3).map(({ node }) => node.name);
    const where =
      placement.fitting.length > 3
        ? say`${count(placement.fitting.length, 'node')}, such as ${list(names)}`
        : list(names);
    notes.unshift(say`By the default rules the pod fits ${where}.`);
    notes.push(
      refusal
        ? say`Its message may be stale${age}, or an extender, a custom profile or a rule that was not evaluated may refuse the pod.`
        : say`The scheduler reports an error rather than a refusal by one of those rules.`,
    );
  } else if (unconfirmed.length > 0) {
    notes.unshift(say`No node fits, but the scheduler names ${list(unconfirmed)}, which rules out no node now.`);
    notes.push(say`Its message may be stale${age}, or it may run a custom profile.`);
  }
  const agrees = placement.fitting.length === 0 && unconfirmed.length === 0;
  return { message, agrees, ...(notes.length > 0 ? { note: join(notes, ' ') } : {}) };
}
