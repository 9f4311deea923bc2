import { findStuck, renderForViewer, type Stuck } from '../../engine/index.js';
import { diagnoseTarget } from '../core/diagnose.js';
import { unlessRefused } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import type { StuckEntry } from './messages/list.js';
import type { View } from './resolve.js';

/** A list is wanted now; what is not diagnosed by then is still listed, without its cause. */
const BUDGET_MS = 4000;
const AT_ONCE = 4;

const podsOf = ({ pending, uncreated }: Stuck) => pending.length + uncreated;

/** What is stuck that the viewer may see, most pods first, each with its first cause. */
export async function survey(
  services: WorkerServices,
  { snapshot, viewer }: View,
  namespace: string | undefined,
): Promise<StuckEntry[]> {
  const entries = findStuck(snapshot, namespace)
    .filter(({ target }) => viewer.canSee(target.namespace))
    .map((stuck): StuckEntry => ({ target: stuck.target, pods: podsOf(stuck), since: stuck.pending[0]?.createdAt }))
    .sort((a, b) => b.pods - a.pods);
  const deadline = performance.now() + BUDGET_MS;
  const unread = entries.values();

  async function diagnoseSome() {
    for (const entry of unread) {
      if (performance.now() > deadline) return;
      const report = await unlessRefused(
        diagnoseTarget(services, snapshot, entry.target, { fixes: false, logs: false }),
      );
      entry.cause = report && renderForViewer(report, viewer).causes[0];
    }
  }

  await Promise.all(Array.from({ length: AT_ONCE }, diagnoseSome));
  return entries;
}
