import type { ObjectRef } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import type { FieldChange, PodField } from './pod-fields.js';

/** Something other than the pod's template that wrote some of its fields. */
export interface Author {
  /** Starts a sentence, or stands in one. */
  readonly name: Text;
  /** The object that holds the value, where that is one object. */
  readonly root?: ObjectRef;
  /** It does not overrule the template, so a change there holds too. */
  readonly yields?: boolean;
  wrote(field: PodField): boolean;
  /** Says how the value gets into pods, where "set it when the pod was created" would not do. */
  describe?(fields: readonly FieldChange[]): Text;
  /** Makes new pods get the wanted values, with no change to their template. Undefined where it cannot. */
  change?(wanted: readonly FieldChange[]): Omit<Proposal, 'title' | 'fidelity'> | undefined;
  /** What a person can do. `wanted` is empty where no value that would work is known. */
  advise(fields: readonly PodField[], wanted: readonly FieldChange[]): Text;
}

/** `suspects` are the fields that differ from the template; without a template, all of them. */
export type AuthorFinder = (context: CauseContext, suspects: readonly PodField[]) => Promise<Author[]> | Author[];

/** A map of labels with the wanted changes made. */
export function withLabels(
  labels: Record<string, string> = {},
  wanted: readonly FieldChange[],
): Record<string, string> {
  const entries = Object.entries({ ...labels, ...Object.fromEntries(wanted.map(({ key, value }) => [key, value])) });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Record<string, string>;
}

export function selectsBy(labels: Record<string, string> | undefined, { section, key, value }: PodField): boolean {
  return section === 'nodeSelector' && labels !== undefined && Object.hasOwn(labels, key) && labels[key] === value;
}
