import { InputError } from '../api/error.js';

const MIB = 2 ** 20;

/** Files within all of these are read under a heap of 512 MiB. docs/cli.md states them. */
export const LIMITS = {
  bytes: 500 * MIB,
  objects: 250_000,
  /** Text that is parsed in one piece: a file up to this size, or else one document or a batch of a list's items. */
  pieceBytes: 16 * MIB,
  /** Objects that stay whole in memory, by their `weight`. */
  keptBytes: 64 * MIB,
  /** The pods of manifests that were never applied: of one workload, and of all. */
  podsOfWorkload: 5000,
  impliedPods: 10_000,
  impliedBytes: 16 * MIB,
};

export const inMiB = (bytes: number) => `${bytes / MIB} MiB`;

export function overLimit(limit: string): InputError {
  return new InputError(`The saved files are over the limit of ${limit}; ask the cluster itself, without -f.`);
}
