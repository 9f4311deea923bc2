import { isExtendedResource } from '../../../model/requests.js';
import { exactToleration, formatTaint, purposeOf } from '../../../model/taints.js';
import { join, list, NOTHING, say } from '../../../model/text.js';
import { mostOnOffer } from '../../facts/shortfall.js';
import type { Verdict } from '../../filters/blocker.js';
import { figures, withResource } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editTemplate, type Proposal } from '../../proposals/proposal.js';
import { addNodeAdvice, barredLine, nodeOf, requestWords, roomCause } from './room-finding.js';

/** Where the only nodes that are large enough are tainted, they may be there for pods like this. Not if they have devices. */
function useReservedNode(barred: Verdict | undefined, { record }: CauseContext): Proposal[] {
  const [blocker, ...others] = barred?.blockers ?? [];
  if (!barred || blocker?.reason !== 'untolerated' || others.length > 0) return [];
  const { taints } = blocker;
  const isUnusedDevice = (name: string) =>
    isExtendedResource(name) && /gpu|tpu|neuron|fpga/i.test(name) && !record.footprint.requests[name];
  if (
    taints.some((taint) => purposeOf(taint) !== 'dedicated') ||
    Object.keys(barred.node.allocatable).some(isUnusedDevice)
  )
    return [];
  const change = editTemplate(({ spec }) => {
    spec.tolerations = [...(spec.tolerations ?? []), ...taints.map(exactToleration)];
  });
  return [
    {
      title: say`Tolerate ${list(taints.map(formatTaint), 2)}, so that the pod can use ${nodeOf(barred)}`,
      fidelity: 'adds',
      changes: [change],
      warnings: [say`The taint reserves those nodes: check that this workload is one that they are meant for.`],
    },
  ];
}

export const tooBigForAnyNode = roomCause({
  code: 'too-big-for-any-node',
  meaning: 'The pod requests more than any node open to it could give, even with nothing on it but DaemonSet pods.',
  cure: 'Lower the request, or add a larger node. More nodes of the same size do not help.',
  explain(shortfall, context) {
    const { nodes, nearest, barred } = shortfall;
    const { snapshot, placement } = context;
    const { resource, needed } = shortfall.shortage;
    const sizeOf = ({ node }: Verdict) => node.allocatable[resource] ?? 0n;
    const offerOf = (verdict: Verdict) => mostOnOffer(verdict, resource, snapshot);
    const roomiest = nodes.reduce((best, verdict) => (offerOf(verdict) > offerOf(best) ? verdict : best), nearest);
    // Where some node has enough of this resource, it lacks another: no node has the right shape.
    const isShape = offerOf(roomiest) >= needed;
    const largest = isShape ? nearest : roomiest;
    const [need, size, offer] = figures(resource, [needed, sizeOf(largest), offerOf(largest)]);
    const net = sizeOf(largest) >= needed ? say`, of which its DaemonSet pods leave ${offer}` : NOTHING;
    const which =
      nodes.length === 1 ? nodeOf(largest) : say`the ${isShape ? say`closest` : say`largest`}, ${nodeOf(largest)},`;
    const has = say`${which} has ${isShape ? withResource(size, resource) : size} allocatable${net}`;
    const wants = isShape ? requestWords(context) : withResource(need, resource);
    const where = say`any node${nodes.length < placement.all.length ? say` open to it` : NOTHING}`;
    return {
      lacksRoom: false,
      summary: join(
        [say`The pod is too big for ${where}: it requests ${wants}, and ${has}.`, ...barredLine(shortfall)],
        ' ',
      ),
      chain: [say`A pod's whole request has to come from one node, so more nodes of that size would not help.`],
      proposals: [...useReservedNode(barred, context), addNodeAdvice(context, shortfall)],
    };
  },
});
