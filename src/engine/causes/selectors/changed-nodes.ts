import { formatRequirement } from '../../../model/labels.js';
import { typoDistance } from '../../../model/near-miss.js';
import { isProviderLabel } from '../../../model/node.js';
import type { RawNode, Taint, Toleration } from '../../../model/raw.js';
import { nodeRef } from '../../../model/reference.js';
import { formatTaint } from '../../../model/taints.js';
import type { Text } from '../../../model/text.js';
import { plain, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import type { UnmatchedSelector } from '../../facts/unmatched-selector.js';
import { isMetBy } from '../../facts/unmatched-selector.js';
import { nodesUsedBefore, usedToSchedule } from '../../facts/used-to-schedule.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise, editObject } from '../../proposals/proposal.js';

const MOST_TO_MEND = 10;

/** One change to each node, or advice where that is too many for a click. */
function mendNodes(title: Text, names: readonly string[], edit: (node: RawNode) => void, warning: Text): Proposal {
  const changes = names.length > MOST_TO_MEND ? [] : names.map((name) => editObject(nodeRef(name), edit));
  const warnings = [warning, say`Mend it in the node pool's settings too, or new nodes will have it again.`];
  return { title, fidelity: 'corrects', changes, warnings };
}

/** The typo is on the nodes where pods with this selector used to run: on nodes that are older than the selector. */
export async function mislabelledNodes(
  { impossible, corrections }: UnmatchedSelector,
  context: CauseContext,
): Promise<Finding | undefined> {
  const { snapshot, workload } = context;
  const [only] = corrections;
  if (only?.kind !== 'typo' || impossible.length > 1 || only.written.operator !== 'In') return undefined;
  const { written, corrected } = only;
  const nodes = snapshot.nodes.filter((node) => isMetBy(node, corrected)).sort((a, b) => a.name.localeCompare(b.name));
  const [first] = nodes;
  if (!first || isProviderLabel(corrected.key) || !(await usedToSchedule(context))) return undefined;
  const used = await nodesUsedBefore(context);
  if (!nodes.some(({ name, createdAt }) => used.has(name) || createdAt < (workload?.createdAt ?? 0))) return undefined;
  const [was, is] = [formatRequirement(written), formatRequirement(corrected)];
  const relabel = ({ metadata }: RawNode) => {
    delete metadata.labels?.[corrected.key];
    metadata.labels = { ...metadata.labels, [written.key]: written.values?.[0] ?? '' };
  };
  return {
    variant: 'outage',
    root: nodeRef(first.name),
    summary: say`A label on ${nodeNames(nodes)} seems mistyped: it is ${is}, and the pod selects ${was}, as it did when it last ran.`,
    chain: [
      say`No node has ${was} any more.`,
      say`Pods with this selector have run before, so it is the nodes that changed.`,
    ],
    proposals: [
      mendNodes(
        say`Change ${is} to ${was} on ${nodeNames(nodes)}`,
        nodes.map(({ name }) => name),
        relabel,
        say`Pods that select ${is} will then find no node.`,
      ),
    ],
  };
}

/** For a toleration that used to match: the taint has changed under it. */
export function mistypedTaint(taint: Taint, toleration: Toleration, { snapshot }: CauseContext): Finding {
  const isIt = (other: Taint) => formatTaint(other) === formatTaint(taint);
  const nodes = snapshot.nodes.filter(({ taints }) => taints.some(isIt)).sort((a, b) => a.name.localeCompare(b.name));
  const meant: Taint = {
    key: toleration.key ?? taint.key,
    value: toleration.operator === 'Exists' ? taint.value : toleration.value,
    effect: toleration.effect || taint.effect,
  };
  const [is, was] = [formatTaint(taint), formatTaint(meant)];
  const title = say`Change the taint ${is} back to ${was} on ${nodeNames(nodes)}`;
  const mend = ({ spec }: RawNode) => {
    if (spec) spec.taints = spec.taints?.map((each) => (isIt(each) ? meant : each));
  };
  // Another word altogether may be a decision, and a changed NoExecute taint evicts pods.
  const isTypo = typoDistance(`${meant.key}=${meant.value}`, `${taint.key}=${taint.value}`) !== undefined;
  const isSafe = isTypo && meant.effect !== 'NoExecute';
  return {
    variant: 'outage',
    root: nodeRef(nodes[0]?.name ?? ''),
    summary: say`The taint on ${nodeNames(nodes)} ${plain(isTypo ? 'seems mistyped' : 'has changed')}: it is ${is}, and the pod tolerates ${was}, as it did when it last ran.`,
    chain: [
      say`A taint keeps off every pod that does not tolerate it exactly.`,
      say`Pods with this toleration have run before, so it is the nodes that changed.`,
    ],
    proposals: [
      isSafe
        ? mendNodes(
            title,
            nodes.map(({ name }) => name),
            mend,
            say`New pods that tolerate only ${is} will then be kept off.`,
          )
        : advise(say`${title}, unless it was changed on purpose`),
    ],
  };
}
