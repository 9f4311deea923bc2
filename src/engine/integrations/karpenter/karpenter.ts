import { timeOf } from '../../../model/raw.js';
import { quote, say } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { releaseOf, workloadsLike } from '../../facts/addons/add-on.js';
import { type ControllerFault, controllerFault } from '../../facts/addons/health.js';
import { REACTION_TIME, wantsNewNode } from '../../facts/new-node.js';
import { type UnfitNode, unfitAmong } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import { gistOf, karpenterSays, nominatedClaim } from './events.js';
import { couldHold, isInitialized, type Launch, type LaunchFailure, launchOf, startupTaintsOf } from './launches.js';
import { type NodeClaim, type Pool, poolNameOf, readNodeClaims, readPools } from './node-pools.js';
import { pastFailure } from './past-launches.js';
import { findPhantomSpreads, type PhantomSpread } from './phantom-domains.js';
import { isMismatch, type JudgedPool, judgePool } from './pool-fit.js';

/** The only releases that leave out the domains of pools that a pod cannot use. */
const WITHOUT_PHANTOMS = ['1.8.1', '1.11.0'];
/** Karpenter repeats a nomination every two minutes, for as long as the machine has not joined. */
const NOMINATION_LIFE = 5 * 60_000;

/** What Karpenter can do for the pod. Exactly one of these holds, and one cause words each. */
export type KarpenterState =
  | { readonly type: 'launching'; readonly launch: Launch; readonly launches: readonly Launch[] }
  /** It has nominated a NodeClaim that cannot be seen, or has a pool and has had no time to use it. */
  | { readonly type: 'about-to-launch'; readonly pool: Pool | undefined; readonly deadline: number }
  | { readonly type: 'silent'; readonly pool: Pool }
  | { readonly type: 'down'; readonly pool: Pool; readonly fault: ControllerFault }
  | ({ readonly type: 'failing' } & LaunchFailure)
  | { readonly type: 'unfit'; readonly pool: Pool | undefined; readonly nodes: readonly [UnfitNode, ...UnfitNode[]] }
  | { readonly type: 'skewed'; readonly spreads: readonly [PhantomSpread, ...PhantomSpread[]] }
  | { readonly type: 'no-pool' };

const controllersIn = ({ snapshot }: CauseContext) =>
  workloadsLike(snapshot, /^karpenter$|karpenter\/controller|-karpenter$/, ['Deployment']);

/** Whatever the pod. */
export async function showsKarpenter(context: CauseContext): Promise<boolean> {
  return controllersIn(context).length > 0 || (await readPools(context)).pools.length > 0;
}

/** Karpenter's pools as they bear on the pod; undefined where there is no sign of it, or it would not look at the pod. */
export const judgePools = memoize(async (context: CauseContext) => {
  if (!wantsNewNode(context)) return undefined;
  const { pools, complete } = await readPools(context);
  const { refusal, nomination } = karpenterSays(context);
  const isIdle = complete && controllersIn(context).length > 0;
  if (pools.length === 0 && !refusal && !nomination && !isIdle) return undefined;
  const judged = await Promise.all(pools.map((pool) => judgePool(context, pool)));
  return {
    judged,
    complete,
    /** The pools that are meant for such a pod, and those of them that can grow now. */
    suitable: judged.filter(({ objections }) => !objections.some(isMismatch)),
    able: judged.filter(({ objections }) => objections.length === 0).map(({ pool }) => pool),
  };
});

export type JudgedPools = NonNullable<Awaited<ReturnType<typeof judgePools>>>;

/** The state that follows from the NodeClaims, where any bears on the pod. */
async function stateOfClaims(
  context: CauseContext,
  { judged, suitable }: JudgedPools,
  claims: readonly NodeClaim[],
): Promise<KarpenterState | undefined> {
  const { refusal, nominations } = karpenterSays(context);
  const nominated = nominations.map(nominatedClaim);
  const poolOf = (claim: NodeClaim) => judged.find(({ pool }) => pool.ref.name === poolNameOf(claim))?.pool;
  const isSuitable = (pool: Pool | undefined) => suitable.some((each) => each.pool === pool);
  const createdAt = (claim: NodeClaim) => timeOf(claim.metadata.creationTimestamp) ?? 0;
  const live = claims.filter(({ metadata }) => !metadata.deletionTimestamp);

  const arrived = live.filter(
    (claim) => nominated.includes(claim.ref.name) && createdAt(claim) >= (poolOf(claim)?.changedAt ?? 0),
  );
  const [unfit, ...more] = arrived.flatMap((claim) => {
    const node = context.snapshot.node(claim.status.nodeName);
    return node ? unfitAmong([node], context, startupTaintsOf(claim, poolOf(claim))) : [];
  });
  if (unfit && !refusal) return { type: 'unfit', pool: arrived[0] && poolOf(arrived[0]), nodes: [unfit, ...more] };

  const pending = live.filter((claim) => !isInitialized(claim)).map((claim) => launchOf(claim, poolOf(claim), context));
  // A node that was on its way when Karpenter refused the pod is for other pods.
  const launches = pending
    .filter(({ createdAt }) => !refusal || createdAt > refusal.lastAt)
    .filter(
      (launch) => nominated.includes(launch.claim.ref.name) || (isSuitable(launch.pool) && couldHold(launch, context)),
    );
  const own = launches.find(({ claim }) => claim.ref.name === nominated[0]);
  const launch = own ?? launches.find(({ failure }) => !failure) ?? launches[0];
  if (!launch) return undefined;

  const { pool, node } = launch;
  const hasServedSince = (time: number) =>
    live.some((claim) => poolOf(claim) === pool && isInitialized(claim) && createdAt(claim) >= time);
  const stalled = pending.find(
    (other) => other.pool === pool && other.node && other.failure && !hasServedSince(other.createdAt),
  );
  const failure =
    launch.failure ??
    stalled?.failure ??
    (pool && !node ? await pastFailure(context, pool, claims, launch.createdAt) : undefined);
  return failure ? { type: 'failing', ...failure } : { type: 'launching', launch, launches };
}

/** Whether the refusal gives a reason that the pools as they are now neither show nor disprove. */
function isUnexplained(context: CauseContext, { judged, able }: JudgedPools): boolean {
  const { refusal, reasons } = karpenterSays(context);
  if (!refusal || able.some(({ changedAt }) => changedAt >= refusal.lastAt)) return false;
  const hasMismatch = judged.some(({ objections }) => objections.some(isMismatch));
  return reasons.some(({ type }) => type === 'other' || (type === 'mismatch' && !hasMismatch));
}

/** When Karpenter last got a reason to look at the pod again. */
function lastPrompt(context: CauseContext, able: readonly Pool[]): number {
  const { refusal, nomination } = karpenterSays(context);
  const times = [context.record.createdAt, refusal?.lastAt, nomination?.lastAt, ...able.map((pool) => pool.changedAt)];
  return Math.max(...times.map((time) => time ?? 0));
}

async function stateOf(context: CauseContext, pools: JudgedPools): Promise<KarpenterState | undefined> {
  const { judged, suitable, able, complete } = pools;
  const { refusal, nomination } = karpenterSays(context);
  const controllers = controllersIn(context);
  const release = controllers.flatMap(({ programs }) => programs.map(releaseOf)).find(Boolean) ?? '';
  const countsPhantoms = !WITHOUT_PHANTOMS.includes(release) && !nomination && suitable.length > 0;
  const [spread, ...spreads] = countsPhantoms ? findPhantomSpreads(context, judged) : [];
  if (spread) return { type: 'skewed', spreads: [spread, ...spreads] };

  const [pool] = able;
  const assumption = say`Once Karpenter runs, it launches a node for the pod.`;
  const fault = pool && (await controllerFault(context, controllers, assumption));
  if (fault) return { type: 'down', pool, fault };

  const claims = await readNodeClaims(context);
  const ofClaims = await stateOfClaims(context, pools, claims.items);
  if (ofClaims) return ofClaims;

  const mayLaunch = ({ objections }: JudgedPool) => objections.every(({ type }) => type === 'offering');
  const [failure, ...others] = await Promise.all(
    judged.filter(mayLaunch).map((each) => pastFailure(context, each.pool, claims.complete ? claims.items : undefined)),
  );
  if (failure && others.every(Boolean)) return { type: 'failing', ...failure };

  const isUnseen = nomination && !claims.items.some(({ ref }) => ref.name === nominatedClaim(nomination));
  if (isUnseen && (pool || judged.length === 0) && context.now - nomination.lastAt < NOMINATION_LIFE)
    return { type: 'about-to-launch', pool, deadline: nomination.lastAt + NOMINATION_LIFE };
  if (!pool) return refusal || complete ? { type: 'no-pool' } : undefined;
  if (isUnexplained(context, pools)) return { type: 'no-pool' };
  const deadline = lastPrompt(context, able) + REACTION_TIME;
  return context.now < deadline ? { type: 'about-to-launch', pool, deadline } : { type: 'silent', pool };
}

export const assessKarpenter = memoize(async (context: CauseContext) => {
  const pools = await judgePools(context);
  const state = pools && (await stateOf(context, pools));
  if (!state) return undefined;
  const { refusal, nomination, warnings } = karpenterSays(context);
  const latest = ['no-pool', 'skewed', 'failing', 'silent'].includes(state.type) ? (refusal ?? nomination) : nomination;
  return {
    ...pools,
    state,
    /** For the finding: Karpenter's latest word, if it still holds. Its earlier refusals have been overtaken. */
    reports: { evidence: latest ? [say`Karpenter says ${quote(gistOf(latest))}.`] : [], dismisses: warnings },
  };
});
