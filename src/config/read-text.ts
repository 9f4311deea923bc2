import { closeSync, openSync, readSync } from 'node:fs';
import { DecodeError, decodeText, fileProblem } from '../util/decode.js';
import { ConfigError } from './error.js';

const MAX_BYTES = 1_048_576;

/** Reads to one byte past the limit, so that a pipe works and a huge file costs nothing. */
function readBounded(path: string): Buffer {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(MAX_BYTES + 1);
    let length = 0;
    for (let read = -1; read !== 0 && length < buffer.length; length += read) {
      read = readSync(file, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

/** A settings file's text, however an editor saved it; undefined if there is no such file. */
export function readText(path: string, shownAs: string): string | undefined {
  try {
    const bytes = readBounded(path);
    if (bytes.length > MAX_BYTES) throw new DecodeError('is larger than the limit of 1 MiB');
    return decodeText(bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new ConfigError(`${shownAs} ${fileProblem(error)}.`);
  }
}
