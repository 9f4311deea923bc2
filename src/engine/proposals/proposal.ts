import type { PodTemplate, RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { ObjectChange } from '../../model/source.js';
import type { Text } from '../../model/text.js';
import type { PlatformKind } from '../pipeline/diagnosis.js';

/** An edit changes the copy that it is handed. Patches, diffs and inverses are derived from the difference. */
export type Change =
  /**
   * A change to how pods are made. It is applied to whichever object owns the template, followed by whatever pod
   * deletions its controller needs, and to a copy of the live pod for simulation; so find things by name, not position.
   * `of` defaults to the pod that is being diagnosed.
   */
  | { readonly type: 'template'; readonly of?: ObjectRef; edit(template: PodTemplate): void }
  | { readonly type: 'object'; readonly target: ObjectRef; edit(object: never): void }
  | { readonly type: 'create'; readonly object: RawObject }
  | { readonly type: 'delete'; readonly target: ObjectRef };

export function editTemplate(edit: (template: PodTemplate) => void, of?: ObjectRef): Change {
  return { type: 'template', edit, of };
}

export function editObject<T extends RawObject>(target: ObjectRef, edit: (object: T) => void): Change {
  return { type: 'object', target, edit };
}

/** How far a change departs from what the author meant, least first. Fixes are ranked by it. */
export const FIDELITY = ['corrects', 'adds', 'relaxes', 'drops'] as const;

/** What a cause suggests. It becomes a fix only after it has been tried, alone or combined with others. */
export interface Proposal {
  /** Imperative, with no full stop: "Change `pool` from `highmem` to `high-mem`". */
  readonly title: Text;
  readonly fidelity: (typeof FIDELITY)[number];
  /** None makes it advice: something that a person has to do. */
  readonly changes: readonly Change[];
  /**
   * Set when the filters cannot show the cure, because it rests on how another system behaves: says what is assumed.
   * The fix is then `modelled` at best.
   */
  readonly assumption?: Text;
  /** With an assumption: the pods are to land on nodes that an autoscaler adds, so today's need not hold them. */
  readonly awaitsNodes?: boolean;
  /**
   * Volumes and claims as they will be once Kubernetes' own controllers have reacted to the changes, for the simulation
   * to see: a claim bound, a volume freed.
   */
  readonly settlesTo?: readonly RawObject[];
  /** What to change in Git, where that is not what `changes` does: a claim's template, and not the claim. */
  readonly atSource?: readonly ObjectChange[];
  /** For a change to what admission draws on: how it makes the workload's new pods differ from the stuck one. */
  readonly admits?: (pod: PodTemplate) => void;
  /** It works, but gives up more than a person would before trying the advice, and is shown after that. */
  readonly lastResort?: boolean;
  readonly warnings?: readonly Text[];
  /** Only what the changed objects do not show by their kind and namespace. */
  readonly platform?: PlatformKind;
  /** For a value that is a person's call: `changes` is empty, and `answer` gives a proposal or refuses the entry. */
  readonly question?: {
    readonly id: string;
    readonly label: Text;
    readonly initial: string;
    readonly hint?: Text;
    answer(value: string): Proposal | Text;
  };
}

export function advise(title: Text): Proposal {
  return { title, fidelity: 'adds', changes: [] };
}
