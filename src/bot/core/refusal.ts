import { render, type Text } from '../../model/text.js';

/** `gone`: the object does not exist. `changed`: someone else has changed it. `lost`: a button's record has expired. */
type RefusalKind = 'gone' | 'changed' | 'lost' | 'over-rate' | 'not-operator';

/** A request that is turned down, which no retry will change. The message is fit to show; backticks mark names. */
export class Refusal extends Error {
  constructor(
    reason: string | Text,
    readonly kind?: RefusalKind,
  ) {
    super(typeof reason === 'string' ? reason : render(reason));
  }
}

/** Resolves to undefined where the work is refused: for any reason, or only for the one given. */
export function unlessRefused<T>(work: Promise<T>, kind?: RefusalKind): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof Refusal && (!kind || error.kind === kind)) return undefined;
    throw error;
  });
}
