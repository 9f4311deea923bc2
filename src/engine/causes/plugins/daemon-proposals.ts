import { formatRequirement, labelOf, type Requirement } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { isProviderLabel } from '../../../model/node.js';
import { requiredTermsOf, requireOfNodes } from '../../../model/node-affinity.js';
import type { PodSpec, Taint } from '../../../model/raw.js';
import { nodeRef, refOf } from '../../../model/reference.js';
import { formatTaint, reservesNode } from '../../../model/taints.js';
import { kinded, list, say, type Text } from '../../../model/text.js';
import type { AddOn } from '../../facts/addons/add-on.js';
import { addTolerations, setLabels } from '../../proposals/placement.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';

/** What a node plugin is for, in the words that its fixes need. */
export interface Role {
  /** Why running it on the node should free the stuck pod. */
  readonly assumption: Text;
  /** What restarting it can break, as a clause that follows "on every node". */
  readonly risk?: Text;
}

/** Facts about a machine, which a label can only report. */
const FACT_LABEL = /^(beta\.)?kubernetes\.io\/(os|arch)$|^feature\.node\.kubernetes\.io\//;

function editDaemon({ workload, object }: AddOn, role: Role, edit: (spec: PodSpec) => void) {
  const rolls = object.kind !== 'DaemonSet' || object.spec?.updateStrategy?.type !== 'OnDelete';
  return {
    changes: [editTemplate(({ spec }) => edit(spec), refOf(workload))],
    assumption: role.assumption,
    warnings: rolls ? [say`This restarts the plugin on every node${role.risk ? say`, ${role.risk}` : say``}.`] : [],
  };
}

export function tolerationProposals(daemon: AddOn, node: Node, taints: readonly Taint[], role: Role): Proposal[] {
  const names = list(taints.map(formatTaint), 3);
  if (!taints.every(reservesNode)) {
    return [
      advise(
        say`Clear ${names} from ${node.name}, or let ${kinded(daemon.workload)} tolerate it if the node waits for this plugin`,
      ),
    ];
  }
  return [
    {
      title: say`Let ${kinded(daemon.workload)} tolerate ${names}`,
      fidelity: 'adds',
      ...editDaemon(daemon, role, (spec) => addTolerations(spec, taints)),
    },
  ];
}

function admitValue(spec: PodSpec, key: string, value: string): void {
  const expressions = requiredTermsOf(spec)?.flatMap((term) => term.matchExpressions ?? []) ?? [];
  for (const expression of expressions) {
    if (expression.key === key && expression.operator === 'In') expression.values?.push(value);
  }
  const selected = labelOf(spec.nodeSelector, key);
  if (selected === undefined) return;
  delete spec.nodeSelector?.[key];
  requireOfNodes(spec, { key, operator: 'In', values: [selected, value] });
}

export function selectorProposals(daemon: AddOn, node: Node, unmet: readonly Requirement[], role: Role): Proposal[] {
  const name = kinded(daemon.workload);
  const byHand = advise(say`Run the pod on a node that ${name} selects, or widen its selector to ${node.name}`);
  const [only] = unmet;
  if (!only || unmet.length > 1 || FACT_LABEL.test(only.key) || !['In', 'Exists'].includes(only.operator))
    return [byHand];
  const { key, values: [wanted = 'true'] = [] } = only;
  const actual = labelOf(node.labels, key);
  const label: Proposal = {
    title: say`Label ${kinded(nodeRef(node.name))} with ${`${key}=${wanted}`}`,
    fidelity: 'adds',
    changes: [setLabels(nodeRef(node.name), { [key]: wanted })],
    assumption: role.assumption,
    warnings: [say`A node that replaces this one lacks the label again, unless its pool sets it.`],
  };
  if (actual === 'false' || actual === 'disabled') {
    return [{ ...label, warnings: [say`Someone may have switched the plugin off there on purpose.`] }];
  }
  if (actual !== undefined) {
    const admit = editDaemon(daemon, role, (spec) => admitValue(spec, key, actual));
    return [{ title: say`Let ${name} also run on nodes with ${`${key}=${actual}`}`, fidelity: 'adds', ...admit }];
  }
  const drop: Proposal = {
    title: say`Drop ${formatRequirement(only)} from the node selector of ${name}`,
    fidelity: 'drops',
    ...editDaemon(daemon, role, (spec) => delete spec.nodeSelector?.[key]),
  };
  const proposals = [
    ...(isProviderLabel(key) ? [] : [label]),
    ...(labelOf(daemon.template.spec.nodeSelector, key) === undefined ? [] : [drop]),
  ];
  return proposals.length > 0 ? proposals : [byHand];
}

/** One proposal that makes both changes, for a plugin that two things keep off the node. */
export function bothProposals(first: Proposal, second: Proposal): Proposal {
  const actionable = first.changes.length > 0 && second.changes.length > 0;
  const title = say`${first.title}. ${second.title}`;
  if (!actionable) return advise(title);
  const warnings = [...(first.warnings ?? []), ...(second.warnings ?? [])];
  const distinct = new Map(warnings.map((warning) => [JSON.stringify(warning.parts), warning]));
  return { ...first, title, changes: [...first.changes, ...second.changes], warnings: [...distinct.values()] };
}
