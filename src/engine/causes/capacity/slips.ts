import { formatQuantity, NANOS_PER_UNIT, parseAmount, parseQuantity } from '../../../model/quantity.js';
import { type Container, containersOf, type PodSpec } from '../../../model/raw.js';
import { list, say, type Text } from '../../../model/text.js';
import { resourceWords } from '../../node-report/room.js';
import { editTemplate, type Proposal } from '../../proposals/proposal.js';
import { containerIn } from './authored.js';

/** A quantity whose unit cannot be what its author meant. */
export interface Slip {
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

/** Applies a reading of the unit to the request and the limit alike, since both tend to carry the slip. */
export function slipsIn(holder: Holder, resource: string, reread: (written: string) => string | undefined): Slip[] {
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

export function holderWords({ container }: Slip): Text {
  return container === undefined ? say`the pod` : say`container ${container}`;
}

function correct(spec: PodSpec, slips: readonly Slip[]): void {
  for (const { container, field, resource, meant } of slips) {
    const holder = container === undefined ? spec : containerIn(spec, container);
    const { limits, requests } = holder?.resources ?? {};
    // A request that was only copied from the limit follows the limit.
    const isCopy = field === 'requests' && requests?.[resource] === undefined && limits?.[resource] !== undefined;
    if (!holder || isCopy) continue;
    holder.resources = { ...holder.resources, [field]: { ...holder.resources?.[field], [resource]: meant } };
  }
}

export function correctUnits(slips: readonly Slip[]): Proposal {
  const distinct = new Map(slips.map((slip) => [`${slip.resource} ${slip.written}`, slip]));
  const changes = [...distinct.values()].map(
    ({ resource, written, meant }) => say`${resourceWords(resource)} from ${written} to ${meant}`,
  );
  return {
    title: say`Change ${list(changes, 3)}`,
    fidelity: 'corrects',
    changes: [editTemplate(({ spec }) => correct(spec, slips))],
  };
}
