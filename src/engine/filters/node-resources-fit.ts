import { NONE } from '../../model/intern.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { requestsOf } from '../../model/requests.js';
import type { Blocker } from './blocker.js';
import { servedRequestsOf } from './extended-resources.js';
import type { Filter } from './filter.js';

const FIRST = ['cpu', 'memory', 'ephemeral-storage'];
const position = (resource: string) => (FIRST.includes(resource) ? FIRST.indexOf(resource) : FIRST.length);

/** What a node must have unrequested, a pod slot first. A request of zero fits even an overcommitted node. */
export function needsOf(pod: RawPod): { resource: string; needed: bigint }[] {
  const requests = Object.entries(requestsOf(pod))
    .filter(([, needed]) => needed > 0n)
    .sort(([a], [b]) => position(a) - position(b) || a.localeCompare(b));
  return [{ resource: 'pods', needed: 1n }, ...requests.map(([resource, needed]) => ({ resource, needed }))];
}

export function amountHeld(pod: Pod, resource: string): bigint {
  return resource === 'pods' ? 1n : (pod.footprint.requests[resource] ?? 0n);
}

export const nodeResourcesFit: Filter = ({ pod, snapshot }) => {
  const needs = needsOf(pod);
  const served = servedRequestsOf(pod, snapshot).map(({ resource }) => resource);
  return (node, { arriving, leaving }) => {
    const totals = snapshot.requestedOn(node.name);
    let blockers: Blocker[] | undefined;
    for (const { resource, needed } of needs) {
      let requested = totals[resource] ?? 0n;
      if (arriving.length > 0) for (const other of arriving) requested += amountHeld(other, resource);
      if (leaving.length > 0) for (const other of leaving) requested -= amountHeld(other, resource);
      const allocatable = node.allocatable[resource] ?? 0n;
      if (needed + requested <= allocatable) continue;
      // Where no device plugin advertises it, the DynamicResources plugin decides.
      if (allocatable === 0n && served.includes(resource)) continue;
      blockers ??= [];
      blockers.push({ plugin: 'NodeResourcesFit', reason: 'insufficient', resource, needed, requested, allocatable });
    }
    return blockers ?? NONE;
  };
};
