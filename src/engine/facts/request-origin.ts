import { labelOf } from '../../model/labels.js';
import { found } from '../../model/lookup.js';
import { parseAmount } from '../../model/quantity.js';
import { type Container, containersOf, isSidecar, type LimitRange, type RawPod } from '../../model/raw.js';
import { type ObjectRef, refOf } from '../../model/reference.js';
import { containerIn, requestsOf } from '../../model/requests.js';
import { agree, kinded, list, NOTHING, say, type Text } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import { amountOf, figures, resourceWords, withResource } from '../node-report/room.js';
import type { CauseContext } from '../pipeline/context.js';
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

/** The LimitRanger plugin leaves a record such as "cpu, memory request for container web; cpu limit for container web". */
function wasDefaulted(pod: RawPod, { name }: Container, resource: string): boolean {
  const record = labelOf(pod.metadata.annotations, 'kubernetes.io/limit-ranger') ?? '';
  return [...record.matchAll(/([^:;]+) request for (?:init )?container ([\w-]+)/g)].some(
    ([, resources = '', container]) => container === name && resources.trim().split(', ').includes(resource),
  );
}

function suspectsIn(pod: RawPod, resource: string, authored: Authored): [RequestOrigin['code'], Container[]][] {
  const sized = containersOf(pod.spec).filter((container) => requestOf(container, resource) > 0n);
  const isCopy = ({ name }: Container) => {
    const written = containerIn(authored.spec, name)?.resources;
    return written?.limits?.[resource] !== undefined && written.requests?.[resource] === undefined;
  };
  const setUp = sized.filter((container) => pod.spec.initContainers?.includes(container) && !isSidecar(container));
  return [
    ['request-set-by-init-container', setUp],
    ['request-added-by-sidecar', sized.filter(authored.isInjected)],
    ['request-from-limit-range', sized.filter((container) => wasDefaulted(pod, container, resource))],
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

async function sourceOf(code: RequestOrigin['code'], resource: string, { pod, namespace, lookup }: CauseContext) {
  const name = pod.spec.runtimeClassName;
  if (code === 'request-added-by-overhead' && name) return { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', name };
  if (code !== 'request-from-limit-range') return undefined;
  const ranges = found(await lookup.list<LimitRange>({ apiVersion: 'v1', kind: 'LimitRange', namespace }));
  const range = ranges?.find(({ spec }) =>
    spec?.limits.some((item) => (item.defaultRequest ?? item.default)?.[resource]),
  );
  return range && refOf(range);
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
  const [origin] = suspectsIn(pod, resource, await authoredOf(context))
    .map(([code, containers]) => {
      const without = requestWithout(pod, resource, code, containers);
      return { code, resource, containers, total, without, decisive: isFree && (without === 0n || without <= room) };
    })
    .filter(({ without }) => without < total)
    .sort((a, b) => Number(b.decisive) - Number(a.decisive) || Number(a.without - b.without));
  return origin && { ...origin, source: await sourceOf(origin.code, resource, context) };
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
      return say`The injected sidecar ${names}, which the manifest does not list, ${agree(containers.length, 'makes', 'make')} up ${part} of the pod's ${withResource(whole, resource)}.`;
    case 'request-added-by-overhead':
      return say`The overhead of ${source ? kinded(source) : say`its runtime`} makes up ${part} of the pod's ${withResource(whole, resource)}.`;
  }
}
