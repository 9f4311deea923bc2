import { formatRequirement, labelOf, type Requirement } from '../../../model/labels.js';
import { nearestMiss } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import { isProviderLabel } from '../../../model/node.js';
import { unmetRequirementsOf } from '../../../model/node-affinity.js';
import type { PodSpec } from '../../../model/raw.js';
import { formatTaint, purposeOf, untolerated } from '../../../model/taints.js';
import { count, list, say } from '../../../model/text.js';
import type { Finding } from '../../pipeline/finding.js';
import { tolerateTaints } from '../../proposals/placement.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const assumption = say`It assumes that the DaemonSet is meant for those nodes; it then creates a pod on each.`;

function correctValue(spec: PodSpec, { key }: Requirement, values: string[]): Proposal[] {
  const written = labelOf(spec.nodeSelector, key);
  const meant = written === undefined ? undefined : nearestMiss(written, values);
  if (written === undefined || !meant) return [];
  const changes = [
    editTemplate(({ spec }) => {
      spec.nodeSelector = { ...spec.nodeSelector, [key]: meant };
    }),
  ];
  return [{ title: say`Change ${key} from ${written} to ${meant}`, fidelity: 'corrects', changes, assumption }];
}

function unselected(spec: PodSpec, nodes: readonly Node[]): Finding {
  const [unmet = []] = nodes.map(unmetRequirementsOf(spec)).sort((a, b) => a.length - b.length);
  const wanted = list(unmet.map(formatRequirement), 3);
  const [first] = unmet;
  const values = first ? [...new Set(nodes.flatMap((node) => labelOf(node.labels, first.key) ?? []))] : [];
  return {
    summary: say`The DaemonSet has no pods because no node matches its selector: it requires ${wanted}.`,
    chain: [
      say`Its selector and affinity exclude every node; the nearest lacks ${wanted}.`,
      ...(first
        ? [
            values.length > 0
              ? say`The nodes' values of ${first.key} are ${list(values)}.`
              : say`No node has the label ${first.key}.`,
          ]
        : []),
    ],
    proposals: [
      ...(first ? correctValue(spec, first, values) : []),
      advise(
        unmet.some(({ key }) => isProviderLabel(key))
          ? say`Add a node with ${wanted}, if it should run anywhere`
          : say`Label the nodes that should run it with ${wanted}`,
      ),
    ],
  };
}

function tainted(spec: PodSpec, selected: readonly Node[]): Finding {
  const [taints = []] = selected
    .map((node) => untolerated(node.taints, spec.tolerations))
    .sort((a, b) => a.length - b.length);
  const words = list(taints.map(formatTaint), 3);
  return {
    summary: say`The DaemonSet has no pods because every node that it selects has a taint that it does not tolerate, such as ${words}.`,
    chain: [
      say`It selects ${count(selected.length, 'node')}: ${list(selected.map(({ name }) => name))}.`,
      say`A DaemonSet creates no pod for a node with an untolerated taint, here ${words}.`,
    ],
    proposals: taints.every((taint) => purposeOf(taint) === 'dedicated')
      ? [{ ...tolerateTaints(taints), assumption }]
      : [],
  };
}

export const daemonSetHasNoNodes: CauseDefinition = {
  code: 'daemonset-has-no-nodes',
  meaning: "No node matches a DaemonSet's selector without a taint that keeps it off, so it wants no pod.",
  cure: 'Correct the selector, label the nodes, or tolerate the taint.',
  stages: ['not-created'],
  find({ workload, pod: { spec }, snapshot }) {
    if (workload?.kind !== 'DaemonSet' || workload.desired > 0 || snapshot.lacks('Node')) return undefined;
    if (snapshot.nodes.length === 0) return undefined;
    const unmet = unmetRequirementsOf(spec);
    const selected = snapshot.nodes.filter((node) => unmet(node).length === 0);
    if (selected.some((node) => untolerated(node.taints, spec.tolerations).length === 0)) return undefined;
    return selected.length > 0 ? tainted(spec, selected) : unselected(spec, snapshot.nodes);
  },
};
