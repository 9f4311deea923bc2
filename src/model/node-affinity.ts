import { NONE } from './intern.js';
import { allows, equalities, type Labels, meets, type Requirement } from './labels.js';
import type { NodeSelector, NodeSelectorTerm, PodSpec } from './raw.js';

/** What node affinity looks at; a node that an autoscaler might create has these too. */
export interface LabelledNode {
  readonly name: string;
  readonly labels: Labels;
}

export const NODE_NAME_FIELD = 'metadata.name';

/** Stands for a term without requirements, which matches no node. */
const EMPTY_TERM: Requirement = { key: NODE_NAME_FIELD, operator: 'In', values: [] };

const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;

/** Older API servers accept values that no label can have. The scheduler then matches no node, even with NotIn. */
export function isParsable({ values = NONE }: Requirement): boolean {
  return values.every((value) => LABEL_VALUE.test(value));
}

export function unmetInTerm(term: NodeSelectorTerm, node: LabelledNode): Requirement[] {
  const { matchExpressions = NONE, matchFields = NONE } = term;
  if (matchExpressions.length + matchFields.length === 0) return [EMPTY_TERM];
  const unmet: Requirement[] = [];
  for (const requirement of matchExpressions) {
    if (!meets(node.labels, requirement) || !isParsable(requirement)) unmet.push(requirement);
  }
  for (const field of matchFields)
    if (!allows(field, field.key === NODE_NAME_FIELD ? node.name : '')) unmet.push(field);
  return unmet;
}

export function matchesNodeSelector(selector: NodeSelector, node: LabelledNode): boolean {
  return selector.nodeSelectorTerms.some((term) => unmetInTerm(term, node).length === 0);
}

export function requiredTermsOf(spec: PodSpec): NodeSelectorTerm[] | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

/**
 * For a pod's nodeSelector and required node affinity: the requirements that a node fails, counting only the term that
 * it comes closest to. None means that the node is selected.
 */
export function unmetRequirementsOf(spec: PodSpec): (node: LabelledNode) => Requirement[] {
  const selector = equalities(spec.nodeSelector);
  const terms = requiredTermsOf(spec);
  return (node) => {
    const unmet = selector.filter((requirement) => !meets(node.labels, requirement));
    if (!terms) return unmet;
    let closest: Requirement[] | undefined;
    for (const term of terms) {
      const missed = unmetInTerm(term, node);
      if (missed.length === 0) return unmet;
      if (!closest || missed.length < closest.length) closest = missed;
    }
    return [...unmet, ...(closest ?? [EMPTY_TERM])];
  };
}

/** Adds a requirement that every node must meet. Terms are alternatives, so it goes into each of them. */
export function requireOfNodes(spec: PodSpec, requirement: { key: string; operator: string; values?: string[] }): void {
  spec.affinity ??= {};
  spec.affinity.nodeAffinity ??= {};
  spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution ??= { nodeSelectorTerms: [{}] };
  for (const term of spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms) {
    term.matchExpressions = [...(term.matchExpressions ?? []), structuredClone(requirement)];
  }
}
