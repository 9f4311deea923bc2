import { isExtendedResource } from '../../model/requests.js';
import { reservesNode } from '../../model/taints.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { Blocker, Plugin, Verdict } from '../filters/blocker.js';

export type BlockerOf<P extends Plugin> = Blocker extends infer B
  ? B extends { plugin: infer Plugins }
    ? P extends Plugins
      ? B
      : never
    : never
  : never;

export interface Blocked<P extends Plugin> extends Verdict {
  /** Those of the node's blockers that come from the plugin asked about. */
  readonly by: readonly BlockerOf<P>[];
}

const blockedAmong = memoize((_: readonly Verdict[]) => new Map<Plugin, readonly Verdict[]>());

/** Many causes ask this of the same few thousand nodes, so it is worked out once. */
export function blockedBy<P extends Plugin>(verdicts: readonly Verdict[], plugin: P): readonly Blocked<P>[] {
  const isOwn = (blocker: Blocker) => blocker.plugin === plugin;
  return getOrCompute(blockedAmong(verdicts), plugin, () =>
    verdicts
      .filter((verdict) => hasBlocker(verdict, plugin))
      .map(({ node, blockers }) => ({ node, blockers, by: blockers.every(isOwn) ? blockers : blockers.filter(isOwn) })),
  ) as readonly Blocked<P>[];
}

export function hasBlocker(verdict: Verdict, plugin: Plugin): boolean {
  for (const blocker of verdict.blockers) if (blocker.plugin === plugin) return true;
  return false;
}

/** The filters' verdicts on one pod, sorted by how much each node matters to the answer. */
export interface Placement {
  readonly all: readonly Verdict[];
  readonly fitting: readonly Verdict[];
  /** The nodes that the pod was meant for. None when its selectors match no node. */
  readonly intended: readonly Verdict[];
  /** Those of them with the fewest obstacles; none when a node fits. Symptoms are judged on these. */
  readonly nearest: readonly Verdict[];
}

export const NO_PLACEMENT: Placement = { all: [], fitting: [], intended: [], nearest: [] };

function narrow(verdicts: readonly Verdict[], keep: (verdict: Verdict) => boolean): readonly Verdict[] {
  if (verdicts.every(keep)) return verdicts;
  const kept = verdicts.filter(keep);
  return kept.length > 0 ? kept : verdicts;
}

/**
 * The nodes that the pod selects, narrowed in turn by its volumes, its devices and the taints that reserve nodes. A step
 * that would leave no node is skipped, so that the rule behind it is reported as the blocker.
 */
function intendedNodes(verdicts: readonly Verdict[]): readonly Verdict[] {
  const selected = verdicts.filter(
    (verdict) => !hasBlocker(verdict, 'NodeAffinity') && !hasBlocker(verdict, 'NodeName'),
  );
  const withVolumes = narrow(selected, ({ blockers }) => !blockers.some(({ reason }) => reason === 'volume-elsewhere'));
  const withDevices = narrow(withVolumes, ({ blockers }) => !blockers.some(lacksHardware));
  return narrow(withDevices, ({ blockers }) => !blockers.some(isReservation));
}

function lacksHardware(blocker: Blocker): boolean {
  if (blocker.reason === 'insufficient') return blocker.allocatable === 0n && isExtendedResource(blocker.resource);
  return blocker.reason === 'no-driver' || blocker.reason === 'no-match';
}

function isReservation(blocker: Blocker): boolean {
  return blocker.plugin === 'TaintToleration' && blocker.taints.some(reservesNode);
}

/** A cordon and the taint that comes with it are one obstacle. */
function obstacles({ blockers }: Verdict): number {
  let count = 0;
  let previous: Plugin | undefined;
  for (const blocker of blockers) {
    const plugin = blocker.plugin === 'NodeUnschedulable' ? 'TaintToleration' : blocker.plugin;
    if (plugin !== previous) count++;
    previous = plugin;
  }
  return count;
}

export function placementOf(all: readonly Verdict[]): Placement {
  const fitting = all.filter((verdict) => verdict.blockers.length === 0);
  const intended = intendedNodes(all);
  const fewest = intended.reduce((least, verdict) => Math.min(least, obstacles(verdict)), Number.POSITIVE_INFINITY);
  const nearest = fitting.length > 0 ? [] : intended.filter((verdict) => obstacles(verdict) === fewest);
  return { all, fitting, intended, nearest };
}
