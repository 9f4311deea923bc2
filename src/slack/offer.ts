/** What a message offers beside one fix. `id` is all that its button carries. */
export type Offer = {
  readonly fixId: string;
  /** The id for an Open pull request button. */
  readonly pullRequest?: string;
} & (
  | { readonly kind: 'apply'; readonly id: string }
  /** Opens a modal that asks the fix's question. */
  | { readonly kind: 'question'; readonly id: string }
  /** `by` is a user's id. */
  | { readonly kind: 'applied'; readonly by: string }
  /** `reason` is a sentence in which backticks mark identifiers. Plain advice needs none. */
  | { readonly kind: 'none'; readonly reason?: string }
);

export const APPLY_ACTION = 'apply_fix';
export const QUESTION_ACTION = 'question_fix';
export const PULL_REQUEST_ACTION = 'pull_request';

/** The id of the block that holds an offer's button and nothing else, so that it can be replaced after the click. */
export function offerBlockId(offerId: string): string {
  return `offer:${offerId}`;
}
