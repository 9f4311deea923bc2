import type { Target } from '../engine/index.js';

/** What a message offers beside one fix. `id` is all that its button carries. */
export type Offer = {
  readonly fixId: string;
  /** The id for an Open pull request button. */
  readonly pullRequest?: string;
} & (
  | { readonly kind: 'apply'; readonly id: string }
  /** Opens a modal that asks the fix's question. `byHand` says why the change that comes of it will have no button. */
  | { readonly kind: 'question'; readonly id: string; readonly byHand?: string }
  /** `reason` is a sentence in which backticks mark identifiers. Plain advice needs none. */
  | { readonly kind: 'none'; readonly reason?: string }
);

/** The last fix that was applied to a workload from Slack, as it stands now. Every message about the workload shows it. */
export interface AppliedFix {
  /**
   * `starting`: the pods are being followed and nothing blocks them, so a diagnosis would only describe the old ones.
   * `changed`: someone has since changed what the fix set, but not by Undo.
   */
  readonly state: 'starting' | 'applied' | 'half-done' | 'changed' | 'undone';
  readonly workload: Target;
  readonly title: string;
  /** A user's id. */
  readonly by: string;
  readonly at: number;
  readonly undone?: { readonly by: string; readonly at: number };
  /** The offer's id, while Undo would work. */
  readonly undoId?: string;
  /** The thread that hears, or has heard, from the fix itself that it worked. */
  readonly reportsIn?: string;
  /** What a person still has to do, as a sentence. */
  readonly nextStep?: string;
}

export const APPLY_ACTION = 'apply_fix';
export const QUESTION_ACTION = 'question_fix';
export const PULL_REQUEST_ACTION = 'pull_request';
export const UNDO_ACTION = 'undo_fix';

/** Starts the id of each block that holds a fix's button or command, so that those can be taken out after a click. */
export const OFFER_BLOCK = 'offer:';
