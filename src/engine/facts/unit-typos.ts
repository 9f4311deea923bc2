import { isServerless } from '../../model/node.js';
import { formatQuantity, NANOS_PER_UNIT, parseAmount, parseQuantity } from '../../model/quantity.js';
import { type Container, containersOf, type PodSpec } from '../../model/raw.js';
import { say, type Text } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { CauseContext } from '../pipeline/context.js';

/** A quantity whose unit cannot be what its author meant. */
export interface UnitTypo {
  /** Undefined for the pod-level resources. */
  readonly container: string | undefined;
  readonly field: 'requests' | 'limits';
  readonly resource: string;
  readonly written: string;
  readonly meant: string;
}

type Holder = Container | PodSpec;

const MEBIBYTE = 1n << 20n;
const GIBIBYTE = 1n << 30n;

export const holdersIn = (spec: PodSpec): Holder[] => [spec, ...containersOf(spec)];

/** Applies a reading of the unit to the request and the limit alike, since both tend to carry the typo. */
export function unitTyposIn(
  holder: Holder,
  resource: string,
  reread: (written: string) => string | undefined,
): UnitTypo[] {
  return (['requests', 'limits'] as const).flatMap((field) => {
    const written = holder.resources?.[field]?.[resource];
    const meant = written === undefined ? undefined : reread(String(written));
    const container = 'name' in holder ? holder.name : undefined;
    return meant ? [{ container, field, resource, written: String(written), meant }] : [];
  });
}

/** `500`, which the API shows as `1k` when it is `1000`, or `500M` and `500Mi`, all for millicores. */
export function asMillicores(written: string): string | undefined {
  const mega = /^(\d+)Mi?$/.exec(written)?.[1];
  const millis = parseAmount('cpu', written);
  if (mega) return `${mega}m`;
  return millis % 1000n === 0n && millis >= 50_000n ? `${millis / 1000n}m` : undefined;
}

/** `512Gi` for `512Mi`. The API shows `1024Gi` as `1Ti`. */
export function asMebibytes(written: string): string | undefined {
  const bytes = parseAmount('memory', written);
  const [unit, suffix] = /[GT]i$/.test(written) ? [GIBIBYTE, 'Mi'] : [10n ** 9n, 'M'];
  return /[GT]i?$/.test(written) && bytes % unit === 0n && bytes / unit >= 100n
    ? `${bytes / unit}${suffix}`
    : undefined;
}

/** `128m` or a bare `128` for `128Mi`. The API shows `2000m` as `2`, and a bare `2` means gibibytes too. */
export function asWholeMebibytes(written: string): string | undefined {
  const nanos = parseQuantity(written);
  if (nanos <= 0n || nanos > 65_536n * NANOS_PER_UNIT) return undefined;
  if (nanos % NANOS_PER_UNIT !== 0n) return formatQuantity('memory', parseAmount('cpu', written) * MEBIBYTE);
  const number = nanos / NANOS_PER_UNIT;
  return formatQuantity('memory', number * (number < 16n ? GIBIBYTE : MEBIBYTE));
}

export function holderWords({ container }: UnitTypo): Text {
  return container === undefined ? say`the pod` : say`container ${container}`;
}

const MEMORY_PER_REAL_CORE = 512n << 20n;

const MOST_MILLICORES_OF_A_SMALL_POD = 2000n;

const TIMES_THE_LARGEST_NODE = 4n;

export function largestAllocatable(resource: string, { snapshot }: CauseContext): bigint {
  return snapshot.nodes
    .filter((node) => !isServerless(node))
    .reduce(
      (most, { allocatable }) => ((allocatable[resource] ?? 0n) > most ? (allocatable[resource] ?? 0n) : most),
      0n,
    );
}

/** A real giant asks for a machine's number of cores, such as 64 or 96, and for memory to match; and the reverse. */
function typosOf(holder: Container | PodSpec, context: CauseContext): UnitTypo[] {
  const amount = (resource: string) => parseAmount(resource, holder.resources?.requests?.[resource] ?? 0);
  const [millicores, bytes] = [amount('cpu'), amount('memory')];
  const cores = millicores / 1000n;
  const cpu = cores % 25n === 0n || cores >= 256n ? unitTyposIn(holder, 'cpu', asMillicores) : [];
  const memory = unitTyposIn(holder, 'memory', asMebibytes);
  const inRequest = (typos: UnitTypo[]) => typos[0]?.field === 'requests';
  const isUnlikelyGiant = cores >= 256n || bytes < cores * MEMORY_PER_REAL_CORE;
  const cpuTypos = inRequest(cpu) && isUnlikelyGiant && millicores > largestAllocatable('cpu', context);
  const memoryTypos =
    inRequest(memory) &&
    (cpuTypos || millicores <= MOST_MILLICORES_OF_A_SMALL_POD) &&
    bytes >= largestAllocatable('memory', context) * TIMES_THE_LARGEST_NODE;
  return [...(cpuTypos ? cpu : []), ...(memoryTypos ? memory : [])];
}

/** The requests that are beyond every node because of their unit. */
export const oversizedByTypo = memoize((context: CauseContext) =>
  context.snapshot.nodes.length > 0 ? holdersIn(context.pod.spec).flatMap((holder) => typosOf(holder, context)) : [],
);
