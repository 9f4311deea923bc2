import type { Requirement } from '../../../model/labels.js';
import { nearMisses } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import { isExtendedResource } from '../../../model/requests.js';
import { purposeOf, untolerated } from '../../../model/taints.js';
import type { Verdict } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import { labellerOf } from './daemon-gap.js';

const GPU_LABEL = /gpu|accelerator|pci-(\w+_)?(10de|1002)\b/i;
const GPU_MACHINE = /^(g[3-9]\w*|p[2-9]\w*|inf\d|trn\d\w*)\.|^(a[2-4]|g[24])-|^Standard_N[CDVG]|gpu/i;

/** Why a node that advertises none of a device may have one, weakest first. */
export const SIGN = { none: 0, meantForPod: 1, looksTheType: 2, marked: 3 } as const;

/** A node that the pod could use if it advertised the device. */
export interface Suspect {
  readonly node: Node;
  readonly sign: number;
  /** Labels that the pod selects, and that the node gets only once its hardware has been detected. */
  readonly unmet: readonly Requirement[];
}

export const advertises = (node: Node, resource: string) => (node.allocatable[resource] ?? 0n) > 0n;

const unmetOn = ({ blockers }: Verdict) =>
  blockers.flatMap((blocker) => (blocker.reason === 'not-selected' ? blocker.unmet : []));

/** Then a plugin works there, and the pod asks for another thing than the node has. */
function advertisesSimilar(node: Node, resource: string): boolean {
  const vendorOf = (name: string) => name.split('/')[0];
  const isSimilar = (name: string) =>
    vendorOf(name) === vendorOf(resource) ||
    [name, resource].every((each) => each.includes('gpu')) ||
    nearMisses(resource, [name]).length > 0;
  return Object.keys(node.allocatable).some(
    (name) => isExtendedResource(name) && advertises(node, name) && isSimilar(name),
  );
}

function signOn({ pod }: CauseContext, node: Node, resource: string, isSingledOut: boolean): number {
  if (resource in node.allocatable || node.taints.some(({ key }) => key === resource)) return SIGN.marked;
  const marks = [...Object.entries(node.labels), ...node.taints.map(({ key, value = '' }) => [key, value] as const)];
  const suggestsGpu = ([key, value]: readonly [string, string]) =>
    !['false', '0', 'none'].includes(value) && (GPU_LABEL.test(key) || GPU_MACHINE.test(value));
  if (/gpu|mig-|neuron|tpu|gaudi/.test(resource) && marks.some(suggestsGpu)) return SIGN.looksTheType;
  const dedications = node.taints.filter((taint) => purposeOf(taint) === 'dedicated');
  const byName = pod.spec.tolerations?.filter(({ key }) => key);
  const isReserved = dedications.length > 0 && untolerated(dedications, byName).length === 0;
  return isReserved || isSingledOut ? SIGN.meantForPod : SIGN.none;
}

/** The nodes with the strongest sign of the hardware, nearest miss first. None when a device is free for the pod. */
export function suspectsFor(context: CauseContext, resource: string): Suspect[] {
  const { all } = context.placement;
  const selected = all.filter((verdict) => unmetOn(verdict).every(({ key }) => labellerOf(key)));
  const lacksIt = ({ blockers }: Verdict) =>
    blockers.some((blocker) => blocker.reason === 'insufficient' && blocker.resource === resource);
  if (!selected.every(lacksIt)) return [];
  const least: number = selected.some(({ node }) => advertises(node, resource)) ? SIGN.looksTheType : SIGN.none;
  const suspects = selected
    .filter(({ node }) => node.ready && !advertises(node, resource) && !advertisesSimilar(node, resource))
    .sort((a, b) => a.blockers.length - b.blockers.length)
    .map((verdict) => ({
      node: verdict.node,
      sign: signOn(context, verdict.node, resource, selected.length < all.length),
      unmet: unmetOn(verdict),
    }));
  const strongest = suspects.reduce((most, { sign }) => Math.max(most, sign), least);
  return suspects.filter(({ sign }) => sign === strongest);
}
