import { parseAmount } from '../../model/quantity.js';
import { type Container, containersOf, isSidecar, type RawPod } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { containerIn, requestsOf } from '../../model/requests.js';
import { agree, kinded, list, NOTHING, say, type Text } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import { amountOf, figures, resourceWords, withResource } from '../node-report/room.js';
import type { CauseContext } from '../pipeline/context.js';
import { admittedFields } from './authors/admitted.js';
import { mostOnOffer, shortfallOf } from './shortfall.js';
import type { Authored } from './template.js';
import { authoredOf } from './template.js';

/** A part of the pod's size that its author may not expect, in the resource that is lacking. */
export interface RequestOrigin {
  readonly code:
    | 'request-from-limit-range'
    | 'request-copied-from-limit'
    | 'request-set-by-init-container'
    | 'request-added-by-sidecar'
    | 'request-added-by-overhead';
  readonly resource: string;
  readonly containers: readonly Container[];
  /** The pod's request, and what it would be without this part. */
  readonly total: bigint;
  readonly without: bigint;
  /** Whether this part makes the difference between fitting the nearest node and not. */
  readonly decisive: boolean;
  /** The LimitRange or RuntimeClass that supplies it. */
  readonly source?: ObjectRef;
}

export function requestOf(container: Container | undefined, resource: string): bigint {
  return parseAmount(resource, container?.resources?.requests?.[resource] ?? 0);
}

function suspectsIn(
  pod: RawPod,
  resource: string,
  authored: Authored,
  isDefaulted: (container: Container) => boolean,
): [RequestOrigin['code'], Container[]][] {
  const sized = containersOf(pod.spec).filter((container) => requestOf(container, resource) > 0n);
  const isCopy = ({ name }: Container) => {
    const written = containerIn(authored.spec, name)?.resources;
    const limit = written?.limits?.[resource];
    return (
      limit !== undefined &&
      written?.requests?.[resource] === undefined &&
      parseAmount(resource, limit) === requestOf(containerIn(pod.spec, name), resource)
    );
  };
  const setUp = sized.filter((container) => pod.spec.initContainers?.includes(container) && !isSidecar(container));
  return [
    ['request-set-by-init-container', setUp],
    ['request-added-by-sidecar', sized.filter(authored.isInjected)],
    ['request-from-limit-range', sized.filter(isDefaulted)],
    ['request-copied-from-limit', sized.filter(isCopy)],
    ['request-added-by-overhead', []],
  ];
}

function requestWithout(
  pod: RawPod,
  resource: string,
  code: RequestOrigin['code'],
  suspects: readonly Container[],
): bigint {
  const others = (containers: Container[] = []) => containers.filter((container) => !suspects.includes(container));
  const overhead = code === 'request-added-by-overhead' ? undefined : pod.spec.overhead;
  const spec = {
    ...pod.spec,
    containers: others(pod.spec.containers),
    initContainers: others(pod.spec.initContainers),
    overhead,
  };
  return requestsOf({ ...pod, spec })[resource] ?? 0n;
}

/** The largest such part, preferring one that is decisive. */
export const originOf = memoize(async (context: CauseContext): Promise<RequestOrigin | undefined> => {
  const { pod, snapshot } = context;
  const shortfall = shortfallOf(context);
  if (!shortfall || !['cpu', 'memory', 'ephemeral-storage'].includes(shortfall.shortage.resource)) return undefined;
  const { resource, needed: total, requested, allocatable } = shortfall.shortage;
  const room = shortfall.tooSmall ? mostOnOffer(shortfall.nearest, resource, snapshot) : allocatable - requested;
  // A DaemonSet's pod lacks its own node, whatever its size.
  const isFree = shortfall.code !== 'daemonset-pod-shut-out';
  const admitted = (await admittedFields(context)).filter(({ key }) => key === resource);
  const authorOf = (container?: Container) => admitted.find((field) => field.container === container?.name)?.author;
  const isDefaulted = (container: Container) => authorOf(container)?.yields === true;
  const [origin] = suspectsIn(pod, resource, await authoredOf(context), isDefaulted)
    .map(([code, containers]) => {
      const without = requestWithout(pod, resource, code, containers);
      return { code, resource, containers, total, without, decisive: isFree && (without === 0n || without <= room) };
    })
    .filter(({ without }) => without < total)
    .sort((a, b) => Number(b.decisive) - Number(a.decisive) || Number(a.without - b.without));
  return origin && { ...origin, source: authorOf(origin.containers[0])?.root };
});

export function describeOrigin({ code, resource, containers, total, without, source }: RequestOrigin): Text {
  const largest = containers.toSorted((a, b) => Number(requestOf(b, resource) - requestOf(a, resource)))[0];
  const [whole, rest, part, each] = figures(resource, [total, without, total - without, requestOf(largest, resource)]);
  const names = say`${agree(containers.length, 'container', 'containers')} ${list(
    containers.map(({ name }) => name),
    3,
  )}`;
  const what = resourceWords(resource);
  switch (code) {
    case 'request-from-limit-range':
      return say`${source ? kinded(source) : say`A LimitRange`} gives ${names} a default ${what} request of ${each}${containers.length > 1 ? say` each` : NOTHING}, since the manifest sets none.`;
    case 'request-copied-from-limit':
      return say`The manifest gives ${names} a ${what} limit and no request, so Kubernetes copied the limit (${part}) into the request.`;
    case 'request-set-by-init-container':
      return say`Init container ${largest?.name ?? ''} sets the size: it requests ${amountOf(resource, requestOf(largest, resource))}, while the running pod needs only ${rest}.`;
    case 'request-added-by-sidecar':
      return say`The sidecar ${names} ${agree(containers.length, 'makes', 'make')} up ${part} of the pod's ${withResource(whole, resource)}.`;
    case 'request-added-by-overhead':
      return say`The overhead of ${source ? kinded(source) : say`its runtime`} makes up ${part} of the pod's ${withResource(whole, resource)}.`;
  }
}
