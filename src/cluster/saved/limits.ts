import { InputError } from '../api/error.js';

const MIB = 2 ** 20;

/** Files within all of these are read under a heap of 512 MiB. docs/cli.md states them. */
export const LIMITS = {
  bytes: 500 * MIB,
  objects: 250_000,
  /** A larger file is cut into documents, and its lists into batches of items. */
  uncutBytes: 8 * MIB,
  /** What is parsed at once: a document, or a batch with the rest of its list. */
  pieceBytes: 64 * MIB,
  pieceValues: 4_000_000,
  /** One object, with its aliases expanded. */
  objectBytes: 16 * MIB,
  /** Objects that stay whole in memory, at 16 bytes for each value besides its text. */
  keptBytes: 64 * MIB,
  /** The pods of manifests that were never applied: of one workload, and of all. */
  podsOfWorkload: 5000,
  impliedPods: 10_000,
  impliedBytes: 16 * MIB,
  /** The manifests that `check` is to lay over a cluster. */
  releaseBytes: 32 * MIB,
  releaseObjects: 10_000,
};

export const inMiB = (bytes: number) => `${bytes / MIB} MiB`;

export function overLimit(limit: string): InputError {
  return new InputError(`The saved files are over the limit of ${limit}; ask the cluster itself, without -f.`);
}
