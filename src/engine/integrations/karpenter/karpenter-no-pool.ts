import { labelOf } from '../../../model/labels.js';
import { nearestMiss } from '../../../model/near-miss.js';
import { requiredTermsOf } from '../../../model/node-affinity.js';
import { formatQuantity, tryParseQuantity } from '../../../model/quantity.js';
import type { PodSpec, RawObject } from '../../../model/raw.js';
import { exactToleration, formatTaint, reservesNode } from '../../../model/taints.js';
import { count, kinded, list, quote, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { absentValues, variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editObject, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { assessKarpenter, type Karpenter } from './karpenter.js';
import { karpenterFailure } from './launch-failure.js';
import type { Pool } from './node-pools.js';
import type { JudgedPool } from './phantom-domains.js';
import { isMismatch } from './pool-fit.js';

const MAX_POOLS_IN_CHAIN = 6;
const MAX_POOLS_IN_EVIDENCE = 20;

type Limits = Record<string, string | number>;
type RawPool = RawObject & { spec: { limits: Limits & { resources?: Limits } } };

const launches = ({ ref }: Pool) => ({
  assumption: say`Karpenter then launches a node from ${kinded(ref)}.`,
  awaitsNodes: true,
});

function raiseLimit(pool: Pool, resource: string): Proposal {
  const limit = pool.limits[resource] ?? 0n;
  const answer = (value: string): Proposal | Text => {
    const nanos = tryParseQuantity(value.trim());
    const current = formatQuantity(resource, limit);
    if (nanos === undefined || nanos <= (tryParseQuantity(current) ?? 0n))
      return say`Enter a quantity above ${current}.`;
    const raise = editObject<RawPool>(pool.ref, ({ spec: { limits } }) => {
      (limits.resources ?? limits)[resource] = value.trim();
    });
    return {
      title: say`Raise the ${resource} limit of ${kinded(pool.ref)} from ${current} to ${value.trim()}`,
      fidelity: 'relaxes',
      changes: [raise],
      ...launches(pool),
      warnings: [say`More nodes cost more, and the limit may be a budget.`],
    };
  };
  return {
    ...advise(say`Raise the ${resource} limit of ${kinded(pool.ref)}`),
    platform: 'nodePools',
    question: {
      id: `limit/${pool.ref.name}/${resource}`,
      label: say`New ${resource} limit`,
      initial: formatQuantity(resource, limit * 2n),
      answer,
    },
  };
}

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
    ...launches(pool),
  };
}

function proposalFor(context: CauseContext, { pool, objections }: JudgedPool, isSelected: boolean): Proposal {
  const [first, ...others] = objections;
  const name = kinded(pool.ref);
  if (first?.type === 'limit') return raiseLimit(pool, first.resource);
  if (first?.type === 'state') return advise(say`Get ${name} and its node class ready, or add a pool for this pod`);
  if (first?.type === 'size') return advise(say`Allow larger machines in ${name}`);
  const byHand = advise(say`Change ${name} or the pod so that they match, or add a pool for this pod`);
  if (!first || others.length > 0) return byHand;
  if (first.type === 'requirement') return correctValue(context, pool, first.key) ?? byHand;
  if (first.type !== 'taint' || !isSelected || !first.taints.every(reservesNode)) return byHand;
  const tolerate = editTemplate(({ spec }) => {
    spec.tolerations = [...(spec.tolerations ?? []), ...first.taints.map(exactToleration)];
  });
  return {
    title: say`Tolerate ${list(first.taints.map(formatTaint))}`,
    fidelity: 'adds',
    changes: [tolerate],
    ...launches(pool),
  };
}

/** Whether the pod asks for this pool by one of its labels, and so was meant for it. */
function selects({ pod: { spec } }: CauseContext, { pool, objections }: JudgedPool): boolean {
  const expressions = requiredTermsOf(spec)?.flatMap((term) => term.matchExpressions ?? []) ?? [];
  const keys = [...Object.keys(spec.nodeSelector ?? {}), ...expressions.map(({ key }) => key)];
  const isTelling = (key: string) => pool.requirements.has(key) && !/^kubernetes\.io\/(os|arch)$/.test(key);
  return keys.some(isTelling) && !objections.some(({ type }) => type === 'requirement');
}

/** The pool that the pod was most likely meant for comes first. */
function byCloseness(judged: readonly JudgedPool[]): JudgedPool[] {
  const distance = ({ objections }: JudgedPool) =>
    objections.reduce(
      (sum, objection) => sum + (objection.type === 'requirement' ? 8 : isMismatch(objection) ? 4 : 1),
      0,
    );
  return judged.toSorted((a, b) => distance(a) - distance(b));
}

const reasonOf = ({ pool, objections }: JudgedPool) =>
  objections.length > 0
    ? say`${kinded(pool.ref)} ${list(objections.slice(0, 2).map(({ text }) => text))}.`
    : say`${kinded(pool.ref)} matches the pod's labels and tolerations; its machine types are not visible from here.`;

function summaryOf({ judged, able, refusal }: Karpenter, closest: JudgedPool | undefined): Text {
  const objection = closest?.objections[0];
  if (able.length > 0 || !closest || !objection) {
    const reason = refusal?.message.replace(/^Failed to schedule pod, |daemonset overhead=\{.*?\}, /g, '') ?? '';
    return say`Karpenter will add no node for the pod. It says ${quote(reason)}.`;
  }
  const name = kinded(closest.pool.ref);
  if (!isMismatch(objection) || judged.length === 1) return say`Karpenter adds no node: ${name} ${objection.text}.`;
  return say`Karpenter adds no node, since none of its ${count(judged.length, 'pool')} can serve the pod. The closest, ${name}, ${objection.text}.`;
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter || karpenter.spreads.length > 0 || karpenter.starting || karpenter.failing || karpenter.nomination)
    return undefined;
  const { able, suitable, refusal, complete } = karpenter;
  if (await karpenterFailure(context)) return undefined;
  if (!refusal && (able.length > 0 || !complete)) return undefined;

  const pools = byCloseness(karpenter.judged);
  const [closest] = pools;
  const isSelected = closest !== undefined && selects(context, closest);
  const isPoolsFault = suitable.length > 0 && able.length === 0;
  const isMeantForPool = isPoolsFault || (isSelected && able.length === 0 && closest.objections[0]?.type === 'taint');
  const rest = pools.slice(MAX_POOLS_IN_CHAIN);
  return {
    variant: variantOfRefusal(context, isMeantForPool),
    summary: summaryOf(karpenter, closest),
    aside: say`Karpenter will add no node for it.`,
    chain: [
      whyNewNode(context),
      ...(rest.length > 0 ? [say`${count(rest.length, 'other pool')} cannot serve the pod either.`] : []),
      ...pools.slice(0, MAX_POOLS_IN_CHAIN).map(reasonOf).reverse(),
    ],
    evidence: [...karpenter.evidence, ...rest.slice(0, MAX_POOLS_IN_EVIDENCE).map(reasonOf)],
    root: isPoolsFault ? closest?.pool.ref : undefined,
    proposals: closest && able.length === 0 ? [proposalFor(context, closest, isSelected)] : [],
    autoscalerRefused: true,
  };
}

export const karpenterNoPool: CauseDefinition = {
  code: 'karpenter-no-pool',
  meaning:
    'No NodePool or Provisioner can serve the pod, for its requirements, taints, machine sizes, limits or readiness.',
  cure: "Raise the pool's limit or get it ready; or change the pod or the pool so that they match.",
  stages: ['unscheduled'],
  find,
};
