import { interner, NONE } from '../../model/intern.js';
import { type Labels, labelOf, meets, type Requirement, requirementsOf } from '../../model/labels.js';
import { isParsable, NODE_NAME_FIELD } from '../../model/node-affinity.js';
import { parseAmount } from '../../model/quantity.js';
import type { NodeSelectorTerm, StorageCapacity, StorageClass, Volume } from '../../model/raw.js';
import { getOrCompute, memoize } from '../../util/memo.js';

/** The nodes from which storage can be used: a node has to meet every requirement of one of the lists. */
export type Reach = readonly (readonly Requirement[])[];

const EVERYWHERE: Reach = [[]];
const NOWHERE: Requirement = { key: NODE_NAME_FIELD, operator: 'In', values: [] };

/** A volume's affinity is matched against a node's labels only: `matchFields` always passes. */
export function reachOfTerms(terms: readonly NodeSelectorTerm[] | undefined): Reach {
  return (
    terms
      ?.filter((term) => term.matchExpressions?.length || term.matchFields?.length)
      .map((term) => term.matchExpressions ?? [])
      .filter((requirements) => requirements.every(isParsable)) ?? EVERYWHERE
  );
}

const shareReach = interner<Reach>(JSON.stringify);

/** The volumes of one zone mostly share theirs. */
export const reachOfVolume = memoize((volume: Volume) =>
  shareReach(reachOfTerms(volume.spec?.nodeAffinity?.required?.nodeSelectorTerms)),
);

/** Where the class may provision. */
export function reachOfClass({ allowedTopologies }: StorageClass): Reach {
  if (!allowedTopologies?.length) return EVERYWHERE;
  return allowedTopologies
    .map((term) => (term.matchLabelExpressions ?? []).map(({ key, values }) => ({ key, operator: 'In', values })))
    .filter((requirements) => requirements.length > 0);
}

export function reaches(reach: Reach, labels: Labels): boolean {
  return reach.some((requirements) => requirements.every((requirement) => meets(labels, requirement)));
}

/** The unmet requirements of the list that the labels come closest to meeting; none if they meet one. */
export function unmetOf(reach: Reach, labels: Labels): readonly Requirement[] {
  let closest: Requirement[] | undefined;
  for (const requirements of reach) {
    const unmet = requirements.filter((requirement) => !meets(labels, requirement));
    if (!closest || unmet.length < closest.length) closest = unmet;
  }
  return closest ?? [NOWHERE];
}

/**
 * Finds the first of the items that a node can reach and that `accepts` takes. Local storage has an item or more per
 * node, so each is filed under a label that it requires, and a node looks only at its own.
 */
function reachIndex<T>(items: readonly T[], reachOf: (item: T) => Reach) {
  const byLabel = new Map<string, Map<string, number[]>>();
  const unfiled: number[] = [];
  for (const [position, item] of items.entries()) {
    for (const requirements of reachOf(item)) {
      const anchor = requirements.find(({ operator }) => operator === 'In');
      if (!anchor) unfiled.push(position);
      else {
        const byValue = getOrCompute(byLabel, anchor.key, () => new Map<string, number[]>());
        for (const value of anchor.values ?? []) getOrCompute(byValue, value, (): number[] => []).push(position);
      }
    }
  }
  return (labels: Labels, accepts: (item: T) => boolean): T | undefined => {
    let first = items.length;
    const search = (positions: readonly number[]) => {
      for (const position of positions) {
        const item = items[position];
        if (position >= first || item === undefined) return;
        if (accepts(item) && reaches(reachOf(item), labels)) first = position;
      }
    };
    search(unfiled);
    for (const [key, byValue] of byLabel) search(byValue.get(labelOf(labels, key) ?? '') ?? NONE);
    return items[first];
  };
}

export function volumeIndex(volumes: readonly Volume[]) {
  return reachIndex(volumes, reachOfVolume);
}

/** For one class's CSIStorageCapacity objects: whether a driver has reported room for a volume of this size on a node. */
export const roomAmong = memoize((capacities: readonly StorageCapacity[]) => {
  const pools = capacities.flatMap(({ nodeTopology, maximumVolumeSize, capacity }) => {
    const largest = maximumVolumeSize ?? capacity;
    if (!nodeTopology || largest === undefined) return [];
    return [{ reach: [requirementsOf(nodeTopology)], largest: parseAmount('storage', largest) }];
  });
  const find = reachIndex(pools, (pool) => pool.reach);
  return (labels: Labels, size: bigint) => find(labels, (pool) => pool.largest >= size) !== undefined;
});
