import type { Investigation } from '../investigation.js';

/** Lets several causes share one piece of work per investigation. */
export function once<T>(work: (investigation: Investigation) => Promise<T>) {
  const results = new WeakMap<Investigation, Promise<T>>();
  return (investigation: Investigation): Promise<T> => {
    const result = results.get(investigation) ?? work(investigation);
    results.set(investigation, result);
    return result;
  };
}
