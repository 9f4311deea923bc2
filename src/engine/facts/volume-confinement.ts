import { formatRequirement, labelOf, type Requirement } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import { HOSTNAME_LABEL } from '../../model/node.js';
import type { ObjectRef } from '../../model/reference.js';
import { agree, list, named, plain, say, type Text } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import type { CauseContext } from '../pipeline/context.js';

const REASONS = [
  'volume-elsewhere',
  'claim-selected-other-node',
  'no-volume',
  'topology-not-allowed',
  'no-capacity',
] as const;
type Confining = Blocker & { reason: (typeof REASONS)[number] };

export function confines(blocker: Blocker): blocker is Confining {
  return (REASONS as readonly string[]).includes(blocker.reason);
}

/** A claim that some nodes cannot have. */
interface Confinement {
  readonly claim: string;
  /** Its objection to the first such node. */
  readonly blocker: Confining;
  /** The nodes that can. */
  readonly within: readonly Verdict[];
}

/** None while a node fits. */
export const confinementsOf = memoize(async ({ record, placement }: CauseContext): Promise<Confinement[]> => {
  if (record.claims.length === 0 || placement.fitting.length > 0) return [];
  return [...new Set(record.claims.map(({ name }) => name))].flatMap((claim) => {
    const objection = ({ blockers }: Verdict) =>
      blockers.find((blocker): blocker is Confining => confines(blocker) && blocker.claim === claim);
    const excluded = placement.intended.find(objection) ?? placement.all.find(objection);
    const blocker = excluded && objection(excluded);
    return blocker ? [{ claim, blocker, within: placement.all.filter((verdict) => !objection(verdict)) }] : [];
  });
});

/** The link that says which values of a label the nodes do have. */
export function valuesLink(nodes: readonly Node[], { key }: Requirement): Text {
  const values = [
    ...new Set(nodes.flatMap(({ labels, name }) => (key === 'metadata.name' ? name : (labelOf(labels, key) ?? [])))),
  ].sort();
  return values.length > 0
    ? say`The nodes' values of ${key} are ${list(values)}.`
    : say`No node has the label ${key} at all.`;
}

/** Where the claim can be had. */
export function whereWords({ blocker, within }: Confinement): Text {
  if (blocker.reason === 'volume-elsewhere') return placeWords(blocker.unmet);
  return say`${agree(within.length, 'node', 'nodes')} ${list(
    within.map(({ node }) => node.name),
    3,
  )}`;
}

function tieWords({ namespace }: CauseContext, confinement: Confinement): Text {
  const claim = named(claimRef(namespace, confinement.claim));
  const where = whereWords(confinement);
  switch (confinement.blocker.reason) {
    case 'volume-elsewhere':
      return say`The volume of claim ${claim} ties the pod to ${where}`;
    case 'no-volume':
      return say`Claim ${claim} can get a free volume only on ${where}`;
    case 'no-capacity':
      return say`There is enough free storage for claim ${claim} only on ${where}`;
    default:
      return say`The ${'allowedTopologies'} of its StorageClass let claim ${claim} have a volume only on ${where}`;
  }
}

/** The claim that leaves the pod the fewest nodes, with a sentence that says so and lacks its full stop. */
export async function tieOf(context: CauseContext) {
  const [confinement] = (await confinementsOf(context))
    .filter(({ blocker, within }) => blocker.reason !== 'claim-selected-other-node' && within.length > 0)
    .sort((a, b) => a.within.length - b.within.length);
  return confinement && { confinement, words: tieWords(context, confinement) };
}

export function claimRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name };
}

/** "zone `a`", "node `n1`", or the requirement as a selector. */
export function placeWords(requirements: readonly Requirement[]): Text {
  const places = new Map<string, Text>();
  for (const requirement of requirements) {
    const { key, operator, values = [] } = requirement;
    const kind = /zone$/.test(key) ? 'zone' : /(hostname|^metadata\.name)$/.test(key) && 'node';
    if (kind && operator === 'In' && values.length > 0) {
      places.set(`${kind} ${values}`, say`${plain(kind)} ${list(values, 3, 'or')}`);
    } else places.set(key, say`nodes with ${formatRequirement(requirement)}`);
  }
  return list([...places.values()], 2);
}

/** Whether the volume is on one node's own disk. Drivers name that node by a label of their own. */
export function isNodeLocal(blocker: Blocker): boolean {
  return (
    blocker.reason === 'volume-elsewhere' &&
    blocker.unmet.every(({ key }) => /(hostname|node|nodename|\.name)$/.test(key))
  );
}

/** A pod that must be where its volume or another pod already is has no use for a new node. */
export function isHeldToItsNode({ placement }: CauseContext): boolean {
  const holds = (blocker: Blocker) =>
    isNodeLocal(blocker) || (blocker.reason === 'affinity' && blocker.topologyKey === HOSTNAME_LABEL);
  return placement.all.some(({ blockers }) => blockers.some(holds));
}
