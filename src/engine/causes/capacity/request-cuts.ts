import { formatQuantity, parseAmount } from '../../../model/quantity.js';
import { type Container, containersOf, type PodSpec, type RawPod } from '../../../model/raw.js';
import { containerIn, requestsOf } from '../../../model/requests.js';
import { requestOf } from '../../facts/request-origin.js';

/** One request that is to be lowered. */
export interface Cut {
  /** Undefined for the pod-level request. */
  readonly container: string | undefined;
  readonly resource: string;
  readonly from: bigint;
  readonly to: bigint;
  readonly limit: bigint | undefined;
}

const MEBIBYTE = 1n << 20n;

/** Rounds down to a figure that a person would write, giving up less than a tenth. Nothing below a usable minimum. */
function tidy(resource: string, amount: bigint): bigint | undefined {
  const steps =
    resource === 'cpu'
      ? [500n, 100n, 50n, 10n, 5n, 1n]
      : [1024n, 256n, 64n, 16n, 4n, 1n].map((size) => size * MEBIBYTE);
  const step = steps.find((candidate) => amount % candidate === 0n || candidate * 10n <= amount);
  const minimum = resource === 'cpu' ? 10n : 16n * MEBIBYTE;
  return step && amount >= minimum ? amount - (amount % step) : undefined;
}

export function applyCuts(spec: PodSpec, cuts: readonly Cut[]): void {
  for (const { container, resource, to } of cuts) {
    const holder = container === undefined ? spec : containerIn(spec, container);
    if (!holder) continue;
    const requests = { ...holder.resources?.requests, [resource]: formatQuantity(resource, to) };
    holder.resources = { ...holder.resources, requests };
  }
}

function cutOf(holder: Container | PodSpec, resource: string, to: bigint): Cut {
  const { requests, limits } = holder.resources ?? {};
  const limit = limits?.[resource];
  return {
    container: 'name' in holder ? holder.name : undefined,
    resource,
    from: parseAmount(resource, requests?.[resource] ?? 0),
    to,
    limit: limit === undefined ? undefined : parseAmount(resource, limit),
  };
}

/** The largest request that the pod's author can change. */
export function largestRequest(pod: RawPod, resource: string, adjustable: readonly Container[]): Cut | undefined {
  const [container] = adjustable.toSorted((a, b) => Number(requestOf(b, resource) - requestOf(a, resource)));
  const holder = pod.spec.resources?.requests?.[resource] ? pod.spec : container;
  const cut = holder && cutOf(holder, resource, 0n);
  return cut?.from ? cut : undefined;
}

/** Brings the pod's request down to `total` by putting one ceiling on the containers, so the largest are cut first. */
export function cutsDownTo(
  pod: RawPod,
  resource: string,
  total: bigint,
  adjustable: readonly Container[],
): Cut[] | undefined {
  const podLevel = pod.spec.resources?.requests?.[resource];
  const overhead = parseAmount(resource, pod.spec.overhead?.[resource] ?? 0);
  const podCeiling = podLevel ? tidy(resource, total - overhead) : total - overhead;
  if (podCeiling === undefined) return undefined;
  const podCuts = podLevel ? [cutOf(pod.spec, resource, podCeiling)] : [];
  const cutsAt = (ceiling: bigint) =>
    adjustable
      .filter((container) => requestOf(container, resource) > ceiling)
      .map((container) => cutOf(container, resource, ceiling));
  const fits = (ceiling: bigint) => {
    const slim = (containers: Container[] = []) =>
      containers.map(({ name, resources, restartPolicy }) => ({ name, resources, restartPolicy }));
    const spec = { containers: slim(pod.spec.containers), initContainers: slim(pod.spec.initContainers) };
    applyCuts(spec, cutsAt(ceiling));
    return (requestsOf({ ...pod, spec })[resource] ?? 0n) <= podCeiling;
  };
  let [low, high] = [0n, containersOf(pod.spec).reduce((sum, container) => sum + requestOf(container, resource), 0n)];
  if (fits(high)) return podCuts;
  while (high - low > 1n) {
    const middle = (low + high) / 2n;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  const ceiling = tidy(resource, low);
  return ceiling === undefined ? undefined : [...podCuts, ...cutsAt(ceiling)];
}
