import { equalities } from '../../../model/labels.js';
import { timeOf } from '../../../model/raw.js';
import { duration, quote, say, type Text } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { releaseOf, workloadsLike } from '../../facts/addons/add-on.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { NODE_START_LIMIT, wantsNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import { amountsOf, karpenterSays, type NodeClaim, poolNameOf, readNodeClaims, readPools } from './node-pools.js';
import { findPhantomSpreads, type JudgedPool } from './phantom-domains.js';
import { alternativesOf, conflictsOf } from './pod-requirements.js';
import { isMismatch, objectionsTo } from './pool-fit.js';
import { combine } from './value-set.js';

/** The only releases that leave out the domains of pools that a pod cannot use. */
const WITHOUT_PHANTOMS = ['1.8.1', '1.11.0'];

interface Launch {
  readonly claim: NodeClaim;
  readonly age: number;
  /** Completes a sentence that starts with the claim's name; undefined while all is well. */
  readonly failure: Text | undefined;
}

function launchOf(claim: NodeClaim, now: number): Launch {
  const { conditions } = claim.status;
  const age = now - (timeOf(claim.metadata.creationTimestamp) ?? now);
  const step = ['Launched', 'Registered', 'Initialized']
    .map((type) => conditions.find((condition) => condition.type === type))
    .find((condition) => condition?.status !== 'True');
  const detail = step?.message ? say`: ${quote(step.message)}` : say``;
  // A launch that is retried stays Unknown, with the error as its reason.
  const hasErred =
    step?.type === 'Launched' && (step.status === 'False' || !['', 'AwaitingReconciliation'].includes(step.reason));
  if (hasErred) return { claim, age, failure: say`failed to launch${step.message ? detail : say`: ${step.reason}`}` };
  const stalled =
    step?.type === 'Initialized' ? say`has a node that is not initialised` : say`has no node that joined the cluster`;
  return { claim, age, failure: age > NODE_START_LIMIT ? say`${stalled} after ${duration(age)}${detail}` : undefined };
}

function couldHold(context: CauseContext, { spec, status, metadata }: NodeClaim, { pool }: JudgedPool): boolean {
  const offered = combine([...pool.declared, ...spec.requirements, ...equalities(metadata.labels)]);
  const allocatable = amountsOf(status.allocatable);
  const { requests } = context.record.footprint;
  const isLargeEnough = ['cpu', 'memory'].every(
    (resource) => (allocatable[resource] ?? Infinity) >= (requests[resource] ?? 0n),
  );
  return isLargeEnough && alternativesOf(context).some((wanted) => conflictsOf(offered, wanted).length === 0);
}

async function launchesFor(context: CauseContext, suitable: readonly JudgedPool[]): Promise<Launch[]> {
  const nominated: string[] = karpenterSays(context).nomination?.message.split(/[\s,/]+/) ?? [];
  const claims = (await readNodeClaims(context)).filter(
    ({ metadata, status }) =>
      !metadata.deletionTimestamp &&
      !conditionIs(status.conditions, 'Initialized', 'True') &&
      !conditionIs(status.conditions, 'Ready', 'True'),
  );
  const own = claims.filter(({ ref }) => nominated.includes(ref.name));
  const isSuitable = (claim: NodeClaim) =>
    suitable.some((judged) => judged.pool.ref.name === poolNameOf(claim) && couldHold(context, claim, judged));
  return (own.length > 0 ? own : claims.filter(isSuitable)).map((claim) => launchOf(claim, context.now));
}

/** What Karpenter can do for the pod; undefined where it is not installed, or would not look at the pod. */
export const assessKarpenter = memoize(async (context: CauseContext) => {
  if (!wantsNewNode(context)) return undefined;
  const { pools, complete } = await readPools(context);
  const { refusal, nomination } = karpenterSays(context);
  if (pools.length === 0 && !refusal && !nomination) return undefined;

  const judged = pools.map((pool) => ({ pool, objections: objectionsTo(context, pool) }));
  const suitable = judged.filter(({ objections }) => !objections.some(isMismatch));
  const controllers = workloadsLike(context.snapshot, /^karpenter$|karpenter\/controller|-karpenter$/, ['Deployment']);
  const release = controllers.flatMap(({ programs }) => programs.map(releaseOf)).find(Boolean) ?? '';
  const countsPhantoms = !WITHOUT_PHANTOMS.includes(release) && !nomination && suitable.length > 0;
  const spreads = countsPhantoms ? findPhantomSpreads(context, judged) : [];
  const launches = spreads.length > 0 ? [] : await launchesFor(context, suitable);
  return {
    judged,
    complete,
    controllers,
    refusal,
    nomination,
    spreads,
    /** The pools that are meant for such a pod, and those of them that can grow now. */
    suitable,
    able: suitable.filter(({ objections }) => objections.length === 0),
    /** A node that starts for some other pod changes nothing for one that Karpenter has refused. */
    starting: refusal ? undefined : launches.find(({ failure }) => !failure),
    failing: launches.find(({ failure }) => failure),
    evidence: [refusal ?? nomination].flatMap((event) => (event ? [say`Karpenter says ${quote(event.message)}.`] : [])),
  };
});

export type Karpenter = NonNullable<Awaited<ReturnType<typeof assessKarpenter>>>;
