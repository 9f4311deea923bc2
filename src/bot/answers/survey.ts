import { findStuck, renderForViewer } from '../../engine/index.js';
import { isActive, type Pod } from '../../model/pod.js';
import { identityOf } from '../../model/reference.js';
import { getOrCompute } from '../../util/memo.js';
import { inParallel } from '../../util/parallel.js';
import { diagnoseTarget } from '../core/diagnose.js';
import { unlessRefused } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import type { ListEntry } from './messages/list.js';
import { type Named, targetFor, topsIn, type View } from './resolve.js';

/** A list is wanted now; what is not diagnosed by then is still listed, without its cause. */
const BUDGET_MS = 4000;
const AT_ONCE = 4;
/** A pod that is not ready within this time of its creation, and has not crashed, is taken to be starting. */
const STARTING_MS = 60_000;

const byPods = (a: ListEntry, b: ListEntry) => b.pods - a.pods;

/** Workloads whose pods got past Pending but crash, are not ready, or have all failed. */
function unreadyIn({ snapshot, viewer }: View, namespace: string | undefined, now: number): ListEntry[] {
  const isUnready = (pod: Pod) =>
    pod.phase === 'Running' && isActive(pod) && !pod.ready && (pod.waitingReason || now - pod.createdAt > STARTING_MS);
  const topOf = topsIn(snapshot);
  const byTop = new Map<Named, Pod[]>();
  for (const pod of namespace ? snapshot.podsIn(namespace) : snapshot.tables.pods.all()) {
    if ((pod.phase === 'Failed' || isUnready(pod)) && viewer.canSee(pod.namespace))
      getOrCompute(byTop, topOf(pod), () => []).push(pod);
  }
  return [...byTop].flatMap(([top, pods]) => {
    const haveAllFailed = !('kind' in top) || snapshot.podsOf(top).length === pods.length;
    const counted = pods.some(isUnready) || !haveAllFailed ? pods.filter(isUnready) : pods;
    return counted.length > 0 ? [{ target: targetFor(top), pods: counted.length, unready: true }] : [];
  });
}

/** What is stuck that the viewer may see, most pods first, and then what is unready; each with its first cause. */
export async function survey(
  services: WorkerServices,
  view: View,
  { namespace, only }: { namespace?: string; only?: readonly Named[] },
): Promise<ListEntry[]> {
  const { snapshot, viewer } = view;
  const stuck = findStuck(snapshot, namespace)
    .filter(({ target }) => viewer.canSee(target.namespace))
    .map(
      ({ target, pending, uncreated }): ListEntry => ({
        target,
        pods: pending.length + uncreated,
        since: pending[0]?.createdAt,
      }),
    );
  const listed = new Set(stuck.map(({ target }) => identityOf(target)));
  const unready = unreadyIn(view, namespace, services.clock.now()).filter(
    ({ target }) => !listed.has(identityOf(target)),
  );
  const wanted = only && new Set(only.map((object) => identityOf(targetFor(object))));
  const entries = [...stuck.sort(byPods), ...unready.sort(byPods)].filter(
    ({ target }) => wanted?.has(identityOf(target)) ?? true,
  );
  const deadline = performance.now() + BUDGET_MS;
  await inParallel(entries, AT_ONCE, async (entry) => {
    if (performance.now() > deadline) return;
    const options = { fixes: false, logs: false };
    const report = await unlessRefused(diagnoseTarget(services, snapshot, entry.target, options));
    entry.cause = report && renderForViewer(report, viewer).causes[0];
  });
  return entries;
}
