import { type Path, valueAt } from '../../../model/difference.js';
import { labelOf } from '../../../model/labels.js';
import { parseAmount } from '../../../model/quantity.js';
import type { RawObject, RawPod } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';

const MEBIBYTE = 2 ** 20;
const MEBIBYTES_IN: Record<string, number> = { k: 1 / 1024, m: 1, g: 1024, t: 1024 ** 2 };

/** Java's notation, in which `2g` is 2Gi. */
function mebibytesIn(text: unknown): number | undefined {
  const [, amount, unit = ''] = /^(\d+)([kmgt])b?$/i.exec(String(text)) ?? [];
  return amount ? Number(amount) * (MEBIBYTES_IN[unit.toLowerCase()] ?? 1) : undefined;
}

interface Request {
  readonly container: string;
  readonly section: string;
  readonly resource: string;
  readonly value: string | undefined;
}

/**
 * A SparkApplication does not hold its pods' requests as they are. `cores` is a whole number that `coreRequest` overrides,
 * and `memory` is the heap, to which Spark adds an overhead that shrinks with it, if at all.
 */
export function sparkSizeWrites(
  { container, section, resource, value }: Request,
  { owner, pod }: { owner: RawObject; pod: RawPod },
): { path: Path; value: unknown }[] | undefined {
  const role = labelOf(pod.metadata.labels, 'spark-role');
  if (!owner.apiVersion.startsWith('sparkoperator.') || !role || section !== 'requests' || !value) return undefined;
  const scope = [...(owner.kind === 'SparkApplication' ? ['spec'] : ['spec', 'template']), role];
  if (container !== pod.spec.containers[0]?.name) return undefined;
  if (resource === 'cpu') return [{ path: [...scope, 'coreRequest'], value }];
  const heap = resource === 'memory' ? mebibytesIn(valueAt(owner, [...scope, 'memory'])) : undefined;
  const live = containerIn(pod.spec, container)?.resources?.requests?.memory;
  if (!heap || !live) return undefined;
  const smaller = Math.floor(heap - Number(parseAmount(resource, live) - parseAmount(resource, value)) / MEBIBYTE);
  return smaller > 0 && smaller < heap ? [{ path: [...scope, 'memory'], value: `${smaller}m` }] : undefined;
}
