import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import { formatTogether, isMeasuredInBytes } from '../../model/quantity.js';
import { identityOf, nodeRef, type ObjectRef, podRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { count, join, kinded, list, named, plain, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import type { BlockerOf } from '../facts/placement.js';
import type { Verdict } from '../filters/blocker.js';
import { amountHeld } from '../filters/node-resources-fit.js';

export type Shortage = BlockerOf<'NodeResourcesFit'>;

const RESOURCE_WORDS = new Map([
  ['cpu', plain('CPU')],
  ['memory', plain('memory')],
  ['ephemeral-storage', plain('ephemeral storage')],
  ['pods', plain('pod slots')],
]);

export function resourceWords(resource: string): Text {
  return RESOURCE_WORDS.get(resource) ?? say`${resource}`;
}

/** Amounts of one resource, all in one unit. */
export function figures<const Amounts extends readonly bigint[]>(resource: string, amounts: Amounts) {
  return (formatTogether(resource, amounts) as readonly string[]).map(plain) as { [Index in keyof Amounts]: Text };
}

/** "1500m CPU", "2Gi of memory". */
export function withResource(figure: Text, resource: string): Text {
  return say`${figure}${plain(isMeasuredInBytes(resource) ? ' of ' : ' ')}${resourceWords(resource)}`;
}

export function amountOf(resource: string, amount: bigint): Text {
  return withResource(figures(resource, [amount])[0], resource);
}

export function shortagesOf({ blockers }: Verdict): Shortage[] {
  return blockers.filter((blocker) => blocker.plugin === 'NodeResourcesFit');
}

export function unrequested({ allocatable, requested }: Shortage): bigint {
  return allocatable > requested ? allocatable - requested : 0n;
}

/** Completes a sentence that starts with the node: "is 300m CPU short: 1500m needed, 1200m unrequested of 3920m". */
export function describeShortage(shortage: Shortage): Text {
  const { resource, needed, requested, allocatable } = shortage;
  if (resource === 'pods') return say`is at its pod limit: ${requested} of ${allocatable} pods`;
  if (allocatable === 0n) return say`has no ${resourceWords(resource)}: ${figures(resource, [needed])[0]} needed`;
  const missing = needed + requested - allocatable;
  const [inOneUnit, ...together] = figures(resource, [missing, needed, unrequested(shortage), allocatable]);
  // A few mebibytes that are missing would put hundreds of gibibytes into mebibytes too.
  const isTiny = isMeasuredInBytes(resource) && missing * 100n < needed;
  const short = isTiny ? figures(resource, [missing])[0] : inOneUnit;
  const [need, free, size] = isTiny ? figures(resource, [needed, unrequested(shortage), allocatable]) : together;
  const lack = resource === 'cpu' ? say`${short} CPU short` : say`${short} short of ${resourceWords(resource)}`;
  return say`is ${lack}: ${need} needed, ${free} unrequested of ${size}`;
}

export function describeShortages(verdict: Verdict): Text {
  return join(shortagesOf(verdict).slice(0, 3).map(describeShortage), '; and it ');
}

export function describeMiss(verdict: Verdict): Text {
  return say`${named(nodeRef(verdict.node.name))} ${describeShortages(verdict)}`;
}

/** How far the node is from having room: the missing share of each request, summed. A node too small for good is far. */
function distanceOf({ blockers }: Verdict): number {
  let distance = 0;
  for (const blocker of blockers) {
    if (blocker.plugin !== 'NodeResourcesFit') continue;
    const { needed, requested, allocatable } = blocker;
    distance += Number(needed + requested - allocatable) / Number(needed) + (needed > allocatable ? 100 : 0);
  }
  return distance;
}

interface Miss<V extends Verdict = Verdict> {
  readonly verdict: V;
  readonly distance: number;
}

function isNearer(a: Miss, b: Miss): boolean {
  return a.distance === b.distance ? a.verdict.node.name < b.verdict.node.name : a.distance < b.distance;
}

/** The nodes that come closest to having room, nearest first; equals go by name. */
export function nearestMisses<V extends Verdict>(verdicts: readonly V[], most: number): V[] {
  const nearest: Miss<V>[] = [];
  let last: Miss<V> | undefined;
  for (const verdict of verdicts) {
    const miss = { verdict, distance: distanceOf(verdict) };
    if (last && !isNearer(miss, last)) continue;
    const at = nearest.findIndex((other) => isNearer(miss, other));
    nearest.splice(at < 0 ? nearest.length : at, 0, miss);
    if (nearest.length > most) nearest.pop();
    if (nearest.length === most) last = nearest.at(-1);
  }
  return nearest.map(({ verdict }) => verdict);
}

/** "Deployment `shop/api` (3 pods, 1500m) and ...": who has requested most of a resource on a node. */
export function describeHolders(node: Node, resource: string, snapshot: Snapshot): Text | undefined {
  const holders = new Map<string, { ref: ObjectRef; pods: Pod[]; amount: bigint }>();
  const promised = snapshot.nominatedPods.filter((pod) => pod.nominatedNodeName === node.name);
  for (const pod of [...snapshot.podsOn(node.name), ...promised]) {
    const amount = amountHeld(pod, resource);
    if (amount === 0n) continue;
    const ref = refOf(snapshot.workloadOf(pod) ?? podRef(pod));
    const holder = getOrCompute(holders, identityOf(ref), () => ({ ref, pods: [], amount: 0n }));
    holder.pods.push(pod);
    holder.amount += amount;
  }
  const largest = [...holders.values()].sort(
    (a, b) => Number(b.amount - a.amount) || a.ref.name.localeCompare(b.ref.name),
  );
  const described = largest.map(({ ref, pods, amount }) => {
    const number = count(pods.length, 'pod');
    const size = resource === 'cpu' ? amountOf(resource, amount) : figures(resource, [amount])[0];
    const share = resource === 'pods' ? number : pods.length > 1 ? say`${size} in ${number}` : size;
    const state = pods.every((pod) => pod.terminating)
      ? ', terminating'
      : pods.some((pod) => pod.nodeName)
        ? ''
        : ', nominated';
    return say`${kinded(ref)} (${share}${plain(state)})`;
  });
  return described.length > 0 ? list(described, 3) : undefined;
}
