import { nodeRef } from '../../../model/reference.js';
import { named, say, type Text } from '../../../model/text.js';
import type { Plugin, Verdict } from '../../filters/blocker.js';
import { describeBlocker } from '../../node-report/index.js';

/** What else keeps the pod from the most promising of the nodes that a rule sends it to. */
export function nearestObstacle(verdicts: readonly Verdict[], rule: Plugin): Text | undefined {
  const best = verdicts.reduce<Verdict | undefined>(
    (a, b) => (a && a.blockers.length <= b.blockers.length ? a : b),
    undefined,
  );
  const blocker = best?.blockers.find(({ plugin }) => plugin !== rule) ?? best?.blockers[0];
  return best && blocker && say`${named(nodeRef(best.node.name))} ${describeBlocker(blocker)}`;
}
