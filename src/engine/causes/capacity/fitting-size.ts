import { found } from '../../../model/lookup.js';
import type { Node } from '../../../model/node.js';
import { isActive, type Pod } from '../../../model/pod.js';
import type { RawDeployment } from '../../../model/raw.js';
import { totalRequests } from '../../../model/snapshot.js';
import { getOrCompute } from '../../../util/memo.js';
import { isOnePerNode } from '../../facts/node-demand.js';
import { hasBlocker } from '../../facts/placement.js';
import { rolloutLimitsOf } from '../../facts/rollout.js';
import { classServing } from '../../filters/extended-resources.js';
import { needsOf } from '../../filters/node-resources-fit.js';
import { roomOnNewNodes } from '../../integrations/index.js';
import { nearestMisses } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';

/** Devices and huge pages are not on the list: a program that needs two cannot make do with one. */
const ELASTIC = ['cpu', 'memory', 'ephemeral-storage'];
const NODES_CONSIDERED = 40;
/** Enough to tell single bytes apart in a terabyte. */
const BISECTIONS = 42;

type Amounts = Record<string, number>;
/** The requests that have to come down, with their new amounts. */
type Size = Map<string, bigint>;

/** A number of replicas that have to fit into some free room. */
interface Packing {
  readonly replicas: number;
  readonly rooms: readonly Amounts[];
}

/** Whether a rollout has to place a new pod before it may remove a running one. */
async function surgesFirst({ workload, lookup }: CauseContext): Promise<boolean> {
  const deployment = workload?.kind === 'Deployment' ? found(await lookup.get<RawDeployment>(workload)) : undefined;
  return deployment !== undefined && rolloutLimitsOf(deployment).maxUnavailable === 0;
}

/** The stuck replicas beside the running ones, and then all of them once a rollout has replaced those too. */
async function packingsOf(context: CauseContext, resources: readonly string[]): Promise<Packing[]> {
  const { workload, snapshot, placement } = context;
  const rolls = workload !== undefined && ['Deployment', 'StatefulSet'].includes(workload.kind);
  const siblings = workload && workload.kind !== 'DaemonSet' ? snapshot.podsOf(workload).filter(isActive) : [];
  const running = siblings.filter((pod) => pod.nodeName);
  const stuck = Math.max(1, siblings.length - running.length);
  const own = new Map<string, Pod[]>();
  for (const pod of running) getOrCompute(own, pod.nodeName ?? '', (): Pod[] => []).push(pod);
  const roomOn = (node: Node, freed: readonly Pod[] = []): Amounts => {
    const [requested, returned] = [snapshot.requestedOn(node.name), totalRequests(freed)];
    const free = (name: string) => (node.allocatable[name] ?? 0n) - (requested[name] ?? 0n) + (returned[name] ?? 0n);
    return Object.fromEntries(resources.map((name) => [name, Math.max(0, Number(free(name)))]));
  };
  const short = placement.nearest.filter((verdict) => hasBlocker(verdict, 'NodeResourcesFit'));
  const open = nearestMisses(short, NODES_CONSIDERED + stuck).map(({ node }) => node);
  const now = { replicas: stuck, rooms: open.map((node) => roomOn(node)) };
  if (!rolls) return [now];
  const surge = running.length > 0 && !isOnePerNode(context) && (await surgesFirst(context)) ? 1 : 0;
  const hosts = [...own.keys()].flatMap((name) => snapshot.node(name) ?? []);
  return [
    {
      ...now,
      replicas: Math.max(1, (workload.kind === 'Deployment' ? workload.desired - running.length : stuck) + surge),
    },
    {
      replicas: workload.desired + surge,
      rooms: [...new Set([...open, ...hosts])].map((node) => roomOn(node, own.get(node.name))),
    },
  ];
}

async function sizeForTodaysNodes(context: CauseContext): Promise<Size | undefined> {
  // A node's allocatable does not show the devices that it has through DRA.
  const needs = needsOf(context.pod)
    .filter(({ resource }) => !classServing(resource, context.snapshot))
    .map(({ resource, needed }) => ({ resource, needed: Number(needed) }));
  const packings = await packingsOf(
    context,
    needs.map(({ resource }) => resource),
  );
  const mostPerNode = isOnePerNode(context) ? 1 : Number.POSITIVE_INFINITY;
  const fits = (size: typeof needs) =>
    packings.every(({ replicas, rooms }) => {
      const slotsIn = (room: Amounts) =>
        size.reduce(
          (slots, { resource, needed }) => Math.min(slots, Math.floor((room[resource] ?? 0) / needed)),
          mostPerNode,
        );
      return rooms.reduce((slots, room) => slots + slotsIn(room), 0) >= replicas;
    });
  /** `base`, with these resources at the largest share of the present request that fits. */
  const largest = (base: typeof needs, resources: readonly string[]) => {
    const at = (share: number) =>
      needs.map(({ resource, needed }, index) => ({
        resource,
        needed: resources.includes(resource)
          ? Math.max(1, Math.floor(needed * share))
          : (base[index]?.needed ?? needed),
      }));
    if (fits(at(1))) return at(1);
    let [low, high] = [0, 1];
    for (let step = 0; step < BISECTIONS; step++) {
      const middle = (low + high) / 2;
      if (fits(at(middle))) low = middle;
      else high = middle;
    }
    return at(low);
  };
  // Cutting all alike finds the gentlest worst cut; each resource then gets back what it need not give up.
  const size = ELASTIC.toReversed().reduce((base, resource) => largest(base, [resource]), largest(needs, ELASTIC));
  const lowered = size.filter(({ needed }, index) => needed !== needs[index]?.needed);
  if (lowered.length === 0 || !fits(size)) return undefined;
  return new Map(lowered.map(({ resource, needed }) => [resource, BigInt(needed)]));
}

async function sizesForNewNodes(context: CauseContext): Promise<Size[]> {
  return (await roomOnNewNodes(context)).flatMap((room) => {
    const excess = needsOf(context.pod).filter(({ resource, needed }) => needed > (room[resource] ?? needed));
    const canShrink = excess.length > 0 && excess.every(({ resource }) => ELASTIC.includes(resource) && room[resource]);
    return canShrink ? [new Map(excess.map(({ resource }) => [resource, room[resource] ?? 0n]))] : [];
  });
}

/**
 * The gentlest cut with which every replica fits, on today's nodes or on those that an autoscaler would then add. Judged
 * by room alone; the simulation has the last word.
 */
export async function fittingSize(context: CauseContext): Promise<Size | undefined> {
  const { requests } = context.record.footprint;
  const leastKept = (size: Size) =>
    Math.min(...[...size].map(([resource, amount]) => Number(amount) / Number(requests[resource])));
  const today = await sizeForTodaysNodes(context);
  const sizes = [...(today ? [today] : []), ...(await sizesForNewNodes(context))];
  return sizes.sort((a, b) => leastKept(b) - leastKept(a))[0];
}
