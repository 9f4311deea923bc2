import { groupOf } from './reference.js';

/** A kind, with what kubectl would take for it. */
export interface ApiResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** Its singular and short names. */
  readonly aliases: readonly string[];
}

/** The plural that nearly every kind has, for when the cluster cannot be asked. */
export function usualPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/[^aeiou]y$/.test(singular)) return `${singular.slice(0, -1)}ies`;
  return /(s|x|ch|sh)$/.test(singular) ? `${singular}es` : `${singular}s`;
}

export function guessResource({ apiVersion, kind }: Pick<ApiResource, 'apiVersion' | 'kind'>): ApiResource {
  return { apiVersion, kind, plural: usualPlural(kind), aliases: [] };
}

/** As in `ro`, `rollouts`, `Rollout.argoproj.io` or `rollouts.v1alpha1.argoproj.io`. */
export function isCalled({ apiVersion, kind, plural, aliases }: ApiResource, word: string): boolean {
  const [name = '', ...rest] = word.toLowerCase().split('.');
  const group = rest.slice(/^v\d/.test(rest[0] ?? '') ? 1 : 0).join('.');
  return (
    [kind.toLowerCase(), plural, ...aliases].includes(name) &&
    `${groupOf(apiVersion)}.`.startsWith(group && `${group}.`)
  );
}
