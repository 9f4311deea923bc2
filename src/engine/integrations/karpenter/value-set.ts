import { parseInt64, type Requirement } from '../../../model/labels.js';

/** The values that a label may have. Every selector operator is one of these, and so is any conjunction of them. */
export interface ValueSet {
  /** When set, `values` are the ones left out. */
  readonly complement: boolean;
  readonly values: readonly string[];
  /** Inclusive. A bound also rules out whatever is not an integer. */
  readonly least?: bigint;
  readonly most?: bigint;
  /** Whether a node without the label will do. That is not the same as having no value left. */
  readonly allowsAbsence: boolean;
}

export const ANY_VALUE: ValueSet = { complement: true, values: [], allowsAbsence: true };
const NO_VALUE: ValueSet = { complement: false, values: [], allowsAbsence: false };

function valueSetOf({ operator, values = [] }: Requirement): ValueSet {
  const present = { ...ANY_VALUE, allowsAbsence: false };
  const bound = values.length === 1 ? parseInt64(values[0]) : undefined;
  switch (operator) {
    case 'In':
      return { ...NO_VALUE, values };
    case 'NotIn':
      return { ...ANY_VALUE, values };
    case 'Exists':
      return present;
    case 'DoesNotExist':
      return { ...NO_VALUE, allowsAbsence: true };
    case 'Gt':
    case 'Gte':
      return bound === undefined ? NO_VALUE : { ...present, least: operator === 'Gt' ? bound + 1n : bound };
    case 'Lt':
    case 'Lte':
      return bound === undefined ? NO_VALUE : { ...present, most: operator === 'Lt' ? bound - 1n : bound };
    default:
      return NO_VALUE;
  }
}

export function contains({ complement, values, least, most }: ValueSet, value: string): boolean {
  if (values.includes(value) === complement) return false;
  if (least === undefined && most === undefined) return true;
  const number = parseInt64(value);
  return number !== undefined && number >= (least ?? number) && number <= (most ?? number);
}

export function intersect(a: ValueSet, b: ValueSet): ValueSet {
  const allowsAbsence = a.allowsAbsence && b.allowsAbsence;
  const listed = [a, b].find(({ complement }) => !complement);
  if (listed) {
    const values = listed.values.filter((value) => contains(a, value) && contains(b, value));
    return { complement: false, values, allowsAbsence };
  }
  const least = a.least === undefined || (b.least ?? a.least) > a.least ? b.least : a.least;
  const most = a.most === undefined || (b.most ?? a.most) < a.most ? b.most : a.most;
  return { complement: true, values: [...new Set([...a.values, ...b.values])], least, most, allowsAbsence };
}

export function isSatisfiable(set: ValueSet): boolean {
  if (set.allowsAbsence) return true;
  if (!set.complement) return set.values.length > 0;
  if (set.least === undefined || set.most === undefined) return true;
  const excluded = set.values.filter((value) => contains({ ...set, values: [] }, value));
  return set.most - set.least + 1n > excluded.length;
}

export type Requirements = ReadonlyMap<string, ValueSet>;

/** Karpenter reads these older or provider's labels as the standard ones. */
const ALIASES = new Map([
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['topology.ebs.csi.aws.com/zone', 'topology.kubernetes.io/zone'],
  ['topology.disk.csi.azure.com/zone', 'topology.kubernetes.io/zone'],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
]);

export function standardKey(key: string): string {
  return ALIASES.get(key) ?? key;
}

export function combine(requirements: readonly Requirement[]): Requirements {
  const sets = new Map<string, ValueSet>();
  for (const requirement of requirements) {
    const key = standardKey(requirement.key);
    sets.set(key, intersect(sets.get(key) ?? ANY_VALUE, valueSetOf(requirement)));
  }
  return sets;
}
