import type { Pod } from '../../../model/pod.js';
import { nodeRef, podRef } from '../../../model/reference.js';
import { count, list, NOTHING, named, say, type Text } from '../../../model/text.js';
import type { Verdict } from '../../filters/blocker.js';
import { affinityAssistant } from '../../integrations/index.js';
import { amountOf, shortagesOf, unrequested } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

/**
 * For a pod that must join one other pod on its node, because they share a volume or the other is there to hold the
 * place. The affinity is then no wish that could be softened: elsewhere, the pod could not mount the volume.
 */
export function heldByHelper(
  [helper, ...others]: readonly Pod[],
  [home, ...otherHomes]: readonly Verdict[],
  obstacle: Text,
  { record, placement }: CauseContext,
): Finding | undefined {
  if (!helper || !home || others.length + otherHomes.length > 0) return undefined;
  const assistant = affinityAssistant(helper);
  const shared = record.claims.find(
    ({ name }) => helper.namespace === record.namespace && helper.claims.some((claim) => claim.name === name),
  );
  if (!assistant && !shared) return undefined;
  const [pod, node] = [named(podRef(helper)), named(nodeRef(home.node.name))];
  const who = assistant ? say`${assistant.role}, ${pod}` : pod;
  const lacking = shortagesOf(home).map((shortage) =>
    amountOf(shortage.resource, shortage.needed - unrequested(shortage)),
  );
  const open = placement.all.filter(({ blockers }) =>
    blockers.every(({ reason }) => reason === 'affinity' || reason === 'volume-elsewhere'),
  ).length;
  return {
    summary: say`The pod's affinity holds it to the node of ${who}, and it does not fit there: ${obstacle}.`,
    chain: [
      say`It must run on the same node as ${pod}${shared ? say`, with which it shares the claim ${shared.name}` : NOTHING}.`,
      say`That pod was given ${node} without regard to what this one needs.`,
      say`${count(open, 'other node')} could take the pod, but the affinity rules out any other node, a new one too.`,
    ],
    proposals: [
      advise(
        lacking.length > 0
          ? say`Free ${list(lacking)} on ${node} by moving other pods off it`
          : say`Make ${node} usable for the pod`,
      ),
      advise(say`Start the run again, so that ${pod} is placed anew, and steer it to a node with room`),
      ...(assistant ? [advise(assistant.lastingCure)] : []),
    ],
  };
}
