import type { ClusterEvent } from '../../../model/event.js';
import { found } from '../../../model/lookup.js';
import type { CauseContext } from '../../pipeline/context.js';
import { type AutoscalerStatus, shortGroupName } from './node-groups.js';

export const GROUP_LIMIT = /max node group size reached/;
export const BACK_OFF = /in backoff after failed scale-up|not ready for scale-up/;
export const CLUSTER_LIMIT =
  /max cluster [\w, ./-]+ limit reached|max total nodes in cluster reached|exceeded quota:[^,]*/;

/** Events have whole seconds. Within one, a failure follows its scale-up, and the status settles the rest. */
export function latestWord({ events }: CauseContext, isGrowing: boolean): ClusterEvent | undefined {
  const order = ['FailedScaleUp', ...(isGrowing ? ['TriggeredScaleUp'] : []), 'NotTriggerScaleUp', 'TriggeredScaleUp'];
  const own = events.filter(({ reason }) => order.includes(reason));
  const tied = own.filter(({ lastAt }) => lastAt === own[0]?.lastAt);
  return order.map((wanted) => tied.find(({ reason }) => reason === wanted)).find(Boolean);
}

/** The groups in `pod triggered scale-up: [{pool 1->2 (max: 5)}]`. */
export function triggeredGroups({ message }: ClusterEvent) {
  return [...message.matchAll(/\{(\S+) (\d+)->(\d+)(?: \(max: (\d+))?/g)].map(([, name = '', from, to, most]) => ({
    name: shortGroupName(name),
    from: Number(from),
    to: Number(to),
    maxSize: Number(most ?? Number.POSITIVE_INFINITY),
  }));
}

/** The parts of `pod didn't trigger scale-up: 2 Insufficient cpu, 1 max node group size reached`. It names no group. */
export function refusalReasons(refusal: ClusterEvent | undefined): { groups: number; text: string }[] {
  const reasons = refusal?.message.replace(/^pod didn't trigger scale-up[^:]*:?\s*/, '') ?? '';
  return reasons.split(/, (?=\d+ )/).flatMap((part) => {
    const [, groups, text] = /^(\d+) (.*)/.exec(part) ?? [];
    return text ? [{ groups: Number(groups), text }] : [];
  });
}

export function groupsRefusedFor(wording: RegExp, refusal: ClusterEvent | undefined): number {
  return refusalReasons(refusal).reduce((sum, { groups, text }) => sum + (wording.test(text) ? groups : 0), 0);
}

/** What concerns a group or the whole cluster is reported on the status ConfigMap. */
export async function statusEvents({ lookup }: CauseContext, status: AutoscalerStatus | undefined) {
  const { namespace, name } = status?.ref ?? {};
  return (namespace && found(await lookup.events({ namespace, kind: 'ConfigMap', name }))) || [];
}
