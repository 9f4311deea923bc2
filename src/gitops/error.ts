import { render, type Text } from '../model/text.js';

/** Why there is no edit or no pull request, in words for the person who asked. Trying again will not help. */
export class GitOpsError extends Error {
  constructor(readonly text: Text) {
    super(render(text));
  }
}

/** The error in place of the result, for a step that has alternatives. Any other error is still thrown. */
export async function orRefusal<T>(step: () => T | Promise<T>): Promise<T | GitOpsError> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof GitOpsError) return error;
    throw error;
  }
}
