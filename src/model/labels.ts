import type { LabelSelector } from './raw.js';

export type Labels = Readonly<Record<string, string>>;

export const NO_LABELS: Labels = Object.freeze({});

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

/** Read labels through this: `constructor` is a valid label key. */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  const value = labels?.[key];
  return typeof value === 'string' ? value : undefined;
}

const INT64_MAX = 2n ** 63n - 1n;

export function parseInt64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d+$/.test(text)) return undefined;
  const value = BigInt(text);
  return value > INT64_MAX || value < -INT64_MAX - 1n ? undefined : value;
}

/** Whether a label's value, undefined when the label is absent, meets the requirement. */
export function allows({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [actual, bound] = [parseInt64(value), parseInt64(values[0])];
      if (actual === undefined || bound === undefined || values.length !== 1) return false;
      return operator === 'Gt' ? actual > bound : actual < bound;
    }
    default:
      return false;
  }
}

export function meets(labels: Labels | undefined, requirement: Requirement): boolean {
  return allows(requirement, labelOf(labels, requirement.key));
}

export function equalities(labels: Labels | undefined): Requirement[] {
  return Object.entries(labels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function requirementsOf(selector: LabelSelector): Requirement[] {
  return [...equalities(selector.matchLabels), ...(selector.matchExpressions ?? [])];
}

/** An absent selector matches nothing, and an empty one everything. */
export function matcherOf(selector: LabelSelector | null | undefined): (labels: Labels | undefined) => boolean {
  if (!selector) return () => false;
  const requirements = requirementsOf(selector);
  return (labels) => requirements.every((requirement) => meets(labels, requirement));
}

export function selects(selector: LabelSelector | null | undefined, labels: Labels | undefined): boolean {
  return matcherOf(selector)(labels);
}

/** In kubectl's selector syntax. */
export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  switch (operator) {
    case 'In':
      if (values.length !== 1) return `${key} in (${values.join(', ')})`;
      return values[0] === '' ? `${key}=""` : `${key}=${values[0]}`;
    case 'NotIn':
      return values.length === 1 ? `${key}!=${values[0]}` : `${key} notin (${values.join(', ')})`;
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
    case 'Gt':
      return `${key}>${values.join()}`;
    case 'Lt':
      return `${key}<${values.join()}`;
    default:
      return `${key} ${operator} ${values.join(', ')}`;
  }
}

export function formatSelector(selector: LabelSelector | undefined): string {
  if (!selector) return '<none>';
  return requirementsOf(selector).map(formatRequirement).join(', ') || '<all>';
}

const NAME = String.raw`[\w./-]`;
const OPERATORS: Record<string, string> = { '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' };
const PRESENCE = new RegExp(`^(!?)\\s*(${NAME}+)$`);
const COMPARISON = new RegExp(`^(${NAME}+)\\s*(==|=|!=|>|<)\\s*(${NAME}*)$`);
const MEMBERSHIP = new RegExp(`^(${NAME}+)\\s+(in|notin)\\s*\\(([^()]*)\\)$`);

function parseRequirement(text: string): Requirement | undefined {
  const presence = PRESENCE.exec(text);
  if (presence?.[2]) return { key: presence[2], operator: presence[1] ? 'DoesNotExist' : 'Exists' };
  const [, key, operator = '', operand = ''] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  if (!key) return undefined;
  const values = operand.split(',').map((value) => value.trim());
  return { key, operator: OPERATORS[operator] ?? (operator === 'in' ? 'In' : 'NotIn'), values };
}

/** Reads kubectl's selector syntax, such as `tier=web,zone in (a,b)`; undefined if it is malformed. */
export function parseSelector(text: string): Requirement[] | undefined {
  if (text.trim() === '') return [];
  const requirements = text.split(/,(?![^(]*\))/).map((part) => parseRequirement(part.trim()));
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}
