import { findStuck, investigate, renderForViewer, type Sources, type Stuck, TargetError } from '../../engine/index.js';
import type { Viewer } from '../../model/text.js';
import type { StuckEntry } from './messages/list.js';

/** A list is wanted now; what is not diagnosed by then is still listed, without its cause. */
const BUDGET_MS = 4000;
const AT_ONCE = 4;

const podsOf = ({ pending, uncreated }: Stuck) => pending.length + uncreated;

/** What is stuck that the viewer may see, most pods first, each with its first cause. */
export async function survey(sources: Sources, viewer: Viewer, namespace: string | undefined): Promise<StuckEntry[]> {
  const entries = findStuck(sources.snapshot, namespace)
    .filter(({ target }) => viewer.canSee(target.namespace))
    .map((stuck): StuckEntry => ({ target: stuck.target, pods: podsOf(stuck), since: stuck.pending[0]?.createdAt }))
    .sort((a, b) => b.pods - a.pods);
  const deadline = performance.now() + BUDGET_MS;
  const unread = entries.values();

  async function diagnoseSome() {
    for (const entry of unread) {
      if (performance.now() > deadline) return;
      try {
        [entry.cause] = renderForViewer(await investigate(entry.target, sources, { fixes: false }), viewer).causes;
      } catch (error) {
        if (!(error instanceof TargetError)) throw error;
      }
    }
  }

  await Promise.all(Array.from({ length: AT_ONCE }, diagnoseSome));
  return entries;
}
