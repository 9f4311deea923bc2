import { labelOf } from '../../../model/labels.js';
import { nearestMiss } from '../../../model/near-miss.js';
import { requiredTermsOf } from '../../../model/node-affinity.js';
import type { PodSpec } from '../../../model/raw.js';
import { reservesNode } from '../../../model/taints.js';
import { count, kinded, list, quote, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { absentValues, hasNoOwnNode, variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import { replicasWaiting } from '../../facts/node-demand.js';
import { lacksOnlyRoom } from '../../facts/shortfall.js';
import { unmatchedSelector } from '../../facts/unmatched-selector.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { tolerateTaints } from '../../proposals/placement.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { gistOf, karpenterSays } from './events.js';
import { assessKarpenter } from './karpenter.js';
import { raiseLimit } from './limits.js';
import { awaitingNodeFrom, isKarpenterNode, type Pool } from './node-pools.js';
import { isMismatch, type JudgedPool, type Objection } from './pool-fit.js';

const MAX_POOLS_IN_CHAIN = 6;
const MAX_POOLS_IN_EVIDENCE = 20;

function replaceValue(spec: PodSpec, key: string, written: string, meant: string): void {
  if (spec.nodeSelector && labelOf(spec.nodeSelector, key) === written) spec.nodeSelector[key] = meant;
  for (const expression of requiredTermsOf(spec)?.flatMap((term) => term.matchExpressions ?? []) ?? []) {
    if (expression.key === key)
      expression.values = expression.values?.map((value) => (value === written ? meant : value));
  }
}

/** A typo for a value that only a pool offers; one for a value that a node has is the selector's own cause. */
function correctValue(context: CauseContext, pool: Pool, key: string): Proposal | undefined {
  const offered = pool.requirements.get(key);
  const written = absentValues(context).find((absent) => absent.key === key)?.value;
  const meant = written && offered?.complement === false ? nearestMiss(written, offered.values) : undefined;
  const isOnNodes = context.snapshot.nodes.some(({ labels }) => labelOf(labels, key) === meant);
  // Zones and machine types differ by a letter without being typos.
  if (!written || !meant || isOnNodes || /zone|instance-/.test(key)) return undefined;
  return {
    title: say`Change ${key} from ${written} to ${meant}`,
    fidelity: 'corrects',
    changes: [editTemplate(({ spec }) => replaceValue(spec, key, written, meant))],
    ...awaitingNodeFrom(pool),
  };
}

function proposalsFor(context: CauseContext, { pool, objections }: JudgedPool, isSelected: boolean): Proposal[] {
  const [first, second] = objections;
  if (!first) return [];
  if (first.type === 'limit') return [raiseLimit(context, pool, first.resource, replicasWaiting(context))];
  const byHand = advise(first.cure);
  if (second) return [byHand];
  if (first.type === 'requirement') return [correctValue(context, pool, first.key) ?? byHand];
  if (first.type !== 'taint' || !isSelected || !first.taints.every(reservesNode)) return [byHand];
  return [{ ...tolerateTaints(first.taints), ...awaitingNodeFrom(pool) }];
}

/** Whether the pod asks for this pool by one of its labels, and so was meant for it. */
function selects({ pod: { spec } }: CauseContext, { pool, objections }: JudgedPool): boolean {
  const expressions = requiredTermsOf(spec)?.flatMap((term) => term.matchExpressions ?? []) ?? [];
  const keys = [...Object.keys(spec.nodeSelector ?? {}), ...expressions.map(({ key }) => key)];
  const isTelling = (key: string) => pool.requirements.has(key) && !/^kubernetes\.io\/(os|arch)$/.test(key);
  return keys.some(isTelling) && !objections.some(({ type }) => type === 'requirement');
}

/** The pool that the pod was most likely meant for comes first; among equals, one that sets the labels it asks for. */
function byCloseness(judged: readonly JudgedPool[]): JudgedPool[] {
  const weightOf = (objection: Objection, pool: Pool) => {
    if (objection.type === 'requirement') return pool.requirements.has(objection.key) ? 8 : 9;
    return objection.type === 'taint' ? 5 : isMismatch(objection) ? 4 : 1;
  };
  const distance = ({ pool, objections }: JudgedPool) =>
    objections.reduce((sum, objection) => sum + weightOf(objection, pool), 0);
  return judged.toSorted((a, b) => distance(a) - distance(b));
}

const reasonOf = ({ pool, objections }: JudgedPool) =>
  objections.length > 0
    ? say`${kinded(pool.ref)} ${list(objections.slice(0, 2).map(({ text }) => text))}.`
    : say`${kinded(pool.ref)} matches the pod's labels and tolerations; its instance types are not visible from here.`;

function summaryOf(context: CauseContext, [closest, ...others]: readonly JudgedPool[]): Text {
  const objection = closest?.objections[0];
  if (!closest || !objection) {
    const { refusal } = karpenterSays(context);
    return refusal
      ? say`Karpenter will add no node for the pod. It says ${quote(gistOf(refusal))}.`
      : say`Karpenter adds no node, because it has no NodePool to launch one from.`;
  }
  const name = kinded(closest.pool.ref);
  if (!isMismatch(objection) || others.length === 0) return say`Karpenter adds no node: ${name} ${objection.text}.`;
  return say`Karpenter adds no node, since none of its ${count(others.length + 1, 'pool')} can serve the pod. The closest, ${name}, ${objection.text}.`;
}

/** Whether the pod is meant for the pool, so that today's other nodes are beside the point. */
function isMeantFor(context: CauseContext, judged: JudgedPool): boolean {
  const [first] = judged.objections;
  if (!first) return false;
  // No instance type answers to a misspelt value either, and there the selector's own cause has the correction.
  if (first.type === 'no-type') return !unmatchedSelector(context)?.corrections.some(({ kind }) => kind !== 'similar');
  return first.type === 'volume' || !judged.objections.some(isMismatch) || selects(context, judged);
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (karpenter?.state.type !== 'no-pool') return undefined;
  const { reports } = karpenter;
  const pools = byCloseness(karpenter.judged);
  const [closest, ...others] = pools;
  const isPoolsFault = closest?.objections[0] !== undefined && !closest.objections.some(isMismatch);
  const summary = summaryOf(context, pools);
  // The summary has the closest pool's first objection.
  const listed = closest?.objections.length === 1 ? others : pools;
  const rest = listed.slice(MAX_POOLS_IN_CHAIN);
  // With a pool that suits the pod, the refusal is for a rule that today's nodes show too, and that has its own cause.
  const isRestated =
    karpenter.able.length > 0 && !hasNoOwnNode(context) && !context.placement.nearest.some(lacksOnlyRoom);
  const create = karpenter.complete ? [advise(say`Create a NodePool that suits the pod`)] : [];
  return {
    ...reports,
    variant: isRestated
      ? 'incidental'
      : variantOfRefusal(context, closest !== undefined && isMeantFor(context, closest), isKarpenterNode),
    summary,
    aside: closest?.objections[0]?.type === 'no-type' ? summary : say`Karpenter will add no node for it.`,
    chain: [
      whyNewNode(context),
      ...listed.slice(0, MAX_POOLS_IN_CHAIN).map(reasonOf),
      ...(rest.length > 0 ? [say`${count(rest.length, 'other pool')} cannot serve the pod either.`] : []),
    ],
    evidence: [...reports.evidence, ...rest.slice(0, MAX_POOLS_IN_EVIDENCE).map(reasonOf)],
    root: isPoolsFault ? closest.pool.ref : undefined,
    proposals: closest ? proposalsFor(context, closest, selects(context, closest)) : create,
    autoscalerRefused: true,
  };
}

export const karpenterNoPool: CauseDefinition = {
  code: 'karpenter-no-pool',
  meaning:
    'No NodePool or Provisioner can serve the pod, for its requirements, taints, instance types, limits or readiness.',
  cure: "Raise the pool's limit or get it ready; or change the pod or the pool so that they match.",
  stages: ['unscheduled'],
  find,
};
