import { parseAmount } from '../../model/quantity.js';
import { containersOf, type LimitRange, type RawPod } from '../../model/raw.js';
import { limitsOf, type Resources, requestsOf, resourcesOf } from '../../model/requests.js';

export interface LimitRangeViolation {
  readonly range: LimitRange;
  /** Undefined for a rule about the whole pod. */
  readonly container: string | undefined;
  readonly resource: string;
  readonly rule: 'min' | 'max' | 'maxLimitRequestRatio';
  readonly bound: string;
  readonly request: bigint | undefined;
  readonly limit: bigint | undefined;
}

type Breaks = (request: bigint | undefined, limit: bigint | undefined, bound: string, resource: string) => boolean;

const RULES: [LimitRangeViolation['rule'], Breaks][] = [
  ['min', (request, _, bound, resource) => request === undefined || request < parseAmount(resource, bound)],
  ['max', (_, limit, bound, resource) => limit === undefined || limit > parseAmount(resource, bound)],
  // A ratio parsed as CPU comes in thousandths.
  [
    'maxLimitRequestRatio',
    (request, limit, bound) => !request || !limit || limit * 1000n > request * parseAmount('cpu', bound),
  ],
];

function sizesOf(pod: RawPod, type: string): { container?: string; requests: Resources; limits: Resources }[] {
  if (type === 'Pod') return [{ requests: requestsOf(pod), limits: limitsOf(pod) }];
  if (type !== 'Container') return [];
  return containersOf(pod.spec).map(({ name, resources }) => ({
    container: name,
    requests: resourcesOf(resources?.requests),
    limits: resourcesOf(resources?.limits),
  }));
}

/** The bounds that a pod breaks, after defaults have been applied to it. */
export function limitRangeViolations(pod: RawPod, ranges: readonly LimitRange[]): LimitRangeViolation[] {
  const violations: LimitRangeViolation[] = [];
  for (const range of ranges) {
    for (const item of range.spec?.limits ?? []) {
      for (const { container, requests, limits } of sizesOf(pod, item.type)) {
        for (const [rule, breaks] of RULES) {
          for (const [resource, bound] of Object.entries(item[rule] ?? {})) {
            const [request, limit] = [requests[resource], limits[resource]];
            if (breaks(request, limit, bound, resource))
              violations.push({ range, container, resource, rule, bound, request, limit });
          }
        }
      }
    }
  }
  return violations;
}

/** The API server refuses such a container. A LimitRange's default limit can bring this about. */
export function requestsAboveLimits(
  pod: RawPod,
): { container: string; resource: string; request: bigint; limit: bigint }[] {
  return sizesOf(pod, 'Container').flatMap(({ container = '', requests, limits }) =>
    Object.entries(limits).flatMap(([resource, limit]) => {
      const request = requests[resource] ?? 0n;
      return request > limit ? [{ container, resource, request, limit }] : [];
    }),
  );
}
