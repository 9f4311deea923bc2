import { allows, type Labels, labelOf, type Requirement } from '../../model/labels.js';
import { nearestMiss, typoDistance } from '../../model/near-miss.js';
import { successorOf } from './renamed-labels.js';

/** The values that each label key has among some objects, with how many have each. */
export type LabelTally = ReadonlyMap<string, ReadonlyMap<string, number>>;

export function tallyLabels(labelled: Iterable<{ labels: Labels }>, wanted: (key: string) => boolean): LabelTally {
  const tally = new Map<string, Map<string, number> | undefined>();
  for (const { labels } of labelled) {
    for (const key in labels) {
      if (!tally.has(key)) tally.set(key, wanted(key) ? new Map() : undefined);
      const value = labels[key] ?? '';
      const counts = tally.get(key);
      counts?.set(value, (counts.get(value) ?? 0) + 1);
    }
  }
  return new Map([...tally].flatMap(([key, counts]) => (counts ? [[key, counts] as const] : [])));
}

/** Members of one series, such as `batch-a` and `batch-b` or `m5.large` and `m6.large`: different things, not typos. */
function areSiblings(a: string, b: string): boolean {
  const [left = [], right = []] = [a, b].map((name) => name.toLowerCase().split(/[-_./]/));
  if (typoDistance(a, b) === 0) return false;
  const isSerial = (word: string) => word.length <= 2 || /\d|^x*large$/.test(word);
  return (
    left.length === right.length &&
    left.some((word, index) => word !== right[index] && isSerial(word) && isSerial(right[index] ?? ''))
  );
}

/** The one existing name that `written` is probably a typo for. */
export function nameMeantBy(written: string, existing: Iterable<string>): string | undefined {
  return nearestMiss(
    written,
    [...existing].filter((name) => !areSiblings(written, name)),
  );
}

export function mayBeMeantBy(written: string, key: string): boolean {
  const tail = (name: string) => name.slice(name.lastIndexOf('/') + 1).toLowerCase();
  const sameTail =
    tail(key).length > 3 &&
    tail(written).length > 3 &&
    (tail(key).endsWith(tail(written)) || tail(written).endsWith(tail(key)));
  return key === written || key === successorOf(written) || sameTail || typoDistance(written, key) !== undefined;
}

export interface Correction {
  readonly written: Requirement;
  readonly corrected: Requirement;
  /** `similar` is only a suggestion: the names share a stem. */
  readonly kind: 'renamed' | 'typo' | 'similar';
}

/** Role labels are markers: distributions set them to "" or "true" at will. */
const MARKER_VALUES = ['', 'true'];
const ARCHITECTURES = new Map([
  ['x86_64', 'amd64'],
  ['aarch64', 'arm64'],
]);

function correctedValue(value: string, existing: readonly string[]): string | undefined {
  const alias = MARKER_VALUES.includes(value)
    ? MARKER_VALUES.find((other) => other !== value)
    : ARCHITECTURES.get(value);
  return alias !== undefined && existing.includes(alias) ? alias : nameMeantBy(value, existing);
}

function withExistingValue(requirement: Requirement, tally: LabelTally): Requirement | undefined {
  const existing = [...(tally.get(requirement.key)?.keys() ?? [])];
  if (existing.some((value) => allows(requirement, value))) return requirement;
  if (requirement.operator !== 'In') return undefined;
  const values = requirement.values?.map((value) => correctedValue(value, existing) ?? value);
  return values?.some((value) => existing.includes(value)) ? { ...requirement, values } : undefined;
}

/** For a requirement that nothing meets: the one that its author probably meant. */
export function correctionOf(written: Requirement, tally: LabelTally): Correction | undefined {
  if (tally.has(written.key)) {
    const corrected = withExistingValue(written, tally);
    if (!corrected || corrected === written) return undefined;
    const isStem = (value: string, index: number) => typoDistance(value, corrected.values?.[index] ?? '') === 3;
    return { written, corrected, kind: written.values?.some(isStem) ? 'similar' : 'typo' };
  }
  const withKey = (key: string) => withExistingValue({ ...written, key }, tally);
  const successor = successorOf(written.key);
  const renamed = successor && withKey(successor);
  if (renamed) return { written, corrected: renamed, kind: 'renamed' };
  const keys = [...tally.keys()].filter(
    (key) => mayBeMeantBy(written.key, key) && !areSiblings(written.key, key) && withKey(key),
  );
  const key = keys.length === 1 ? keys[0] : nearestMiss(written.key, keys);
  const corrected = key && withKey(key);
  return corrected ? { written, corrected, kind: 'typo' } : undefined;
}

export function valuesOf(key: string, labelled: readonly { labels: Labels }[]): string[] {
  return [...new Set(labelled.map(({ labels }) => labelOf(labels, key)))].filter((value) => value !== undefined).sort();
}
