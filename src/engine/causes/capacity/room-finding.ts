import { nodeRef } from '../../../model/reference.js';
import { count, list, NOTHING, named, plain, say, type Text } from '../../../model/text.js';
import { nodesFor, replicasWaiting, roomOnCopyOf } from '../../facts/node-demand.js';
import { describeOrigin, originOf } from '../../facts/request-origin.js';
import { lacksOnlyRoom, type Shortfall, shortfallOf } from '../../facts/shortfall.js';
import { isHeldToItsNode } from '../../facts/volume-confinement.js';
import type { Verdict } from '../../filters/blocker.js';
import { needsOf } from '../../filters/node-resources-fit.js';
import { describeBlocker } from '../../node-report/index.js';
import { amountOf, describeHolders, describeMiss, resourceWords, shortagesOf } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { lowerRequests } from './lower-requests.js';
import { forgonePreemption, higherPriority } from './priority.js';

export const nodeOf = ({ node }: Verdict) => named(nodeRef(node.name));

/** "the 3 nodes open to the pod": the nodes in question, said so that it is true when others were passed over. */
export function nodesInQuestion({ nodes }: Shortfall, { placement }: CauseContext): Text {
  const those = nodes.length === 1 ? plain('the only node') : say`the ${count(nodes.length, 'node')}`;
  return nodes.length === placement.all.length ? those : say`${those} open to the pod`;
}

/** "2 CPU and 4Gi of memory". */
export function requestWords({ pod }: CauseContext, resources?: readonly string[]): Text {
  const needs = needsOf(pod).filter(({ resource }) => resource !== 'pods' && (resources?.includes(resource) ?? true));
  return needs.length > 0 ? list(needs.map(({ resource, needed }) => amountOf(resource, needed))) : say`a pod slot`;
}

export function nearestMissLine({ nodes, nearest }: Shortfall): Text {
  return say`${plain(nodes.length > 1 ? 'The nearest miss: ' : '')}${describeMiss(nearest)}.`;
}

export function holdersLine({ nearest, shortage: { resource } }: Shortfall, { snapshot }: CauseContext): Text[] {
  const holders = describeHolders(nearest.node, resource, snapshot);
  return holders ? [say`The ${resourceWords(resource)} of ${nodeOf(nearest)} went to ${holders}.`] : [];
}

/** The node that would do, but for something other than its size. */
export function barredLine({ barred }: Shortfall): Text[] {
  const blockers = barred?.blockers.filter(({ plugin }) => plugin !== 'NodeResourcesFit') ?? [];
  // One for each filter: two pods that avoid each other are one obstacle.
  const obstacles = blockers.filter(({ plugin }, index) => blockers[index - 1]?.plugin !== plugin);
  const shown = obstacles[0]?.reason === 'cordoned' ? obstacles.slice(0, 1) : obstacles.slice(0, 2);
  if (!barred || shown.length === 0) return [];
  const merit = shortagesOf(barred).length === 0 ? 'has the room' : 'is large enough';
  return [say`${nodeOf(barred)} ${plain(merit)}, but ${list(shown.map(describeBlocker))}.`];
}

export function addNodeAdvice(context: CauseContext, { nearest, tooSmall }: Shortfall): Proposal {
  const requests = requestWords(context);
  if (!tooSmall && isHeldToItsNode(context)) return advise(say`Free ${requests} on ${nodeOf(nearest)}`);
  const replicas = replicasWaiting(context);
  const each = replicas > 1 ? say` for each of the ${replicas} waiting pods` : NOTHING;
  if (tooSmall) return advise(say`Add a node larger than ${nodeOf(nearest)}, with ${requests} to spare${each}`);
  const nodes = nodesFor(replicas, roomOnCopyOf(nearest.node, context), context);
  return advise(
    say`Add ${nodes > 1 ? count(nodes, 'node') : say`a node`} like ${nodeOf(nearest)}, or free ${requests}${replicas > 1 ? each : say` on one`}`,
  );
}

type Explain = (shortfall: Shortfall, context: CauseContext) => Pick<Finding, 'summary' | 'chain'> & Partial<Finding>;

export async function roomFinding(shortfall: Shortfall, context: CauseContext, explain: Explain): Promise<Finding> {
  const own = explain(shortfall, context);
  const origin = await originOf(context);
  const mayEvict = !shortfall.tooSmall && shortfall.code !== 'daemonset-pod-shut-out';
  const forgone = mayEvict ? forgonePreemption(shortfall, context) : undefined;
  const [capacity, ...further] = own.proposals ?? [];
  return {
    lacksRoom: shortfall.nodes.some(lacksOnlyRoom),
    ...own,
    summary: forgone ? say`${own.summary} ${forgone.line}` : own.summary,
    chain: [...own.chain, ...barredLine(shortfall), ...(origin ? [describeOrigin(origin)] : [])],
    proposals: [
      ...(forgone ? [forgone.proposal] : []),
      ...(capacity ? [capacity] : []),
      ...(mayEvict && !forgone && context.options.fixes !== false ? higherPriority(shortfall, context) : []),
      ...(await lowerRequests(shortfall, context)),
      ...further,
    ],
  };
}

/** A cause for one kind of shortfall. Where the pod would fit but for an unexpected request, that is the cause instead. */
export function roomCause(
  definition: Pick<CauseDefinition, 'meaning' | 'cure'> & { code: Shortfall['code']; explain: Explain },
): CauseDefinition & { explain: Explain } {
  return {
    ...definition,
    stages: ['unscheduled'],
    runsInSimulation: true,
    async find(context) {
      const shortfall = shortfallOf(context);
      if (shortfall?.code !== definition.code || (await originOf(context))?.decisive) return undefined;
      return roomFinding(shortfall, context, definition.explain);
    },
  };
}
