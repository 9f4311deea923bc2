import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { DecodeError, decodeText } from '../util/decode.js';
import { InputError } from './api/error.js';

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EACCES: 'may not be read by this user',
  EISDIR: 'is a folder, not a file',
};

/** Words a failure to read or decode a file; `label` starts the sentence. */
export function fileError(label: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  if (error instanceof DecodeError) return new InputError(`${label} ${error.message}.`);
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new InputError(`${label} ${FILE_PROBLEMS[code] ?? `could not be read (${code || message})`}.`);
}

export function readTextFile(path: string, label: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw fileError(label, error);
  }
}

/** The first thing that a schema refused, as "spec.containers[0].name: expected string". It never quotes a value. */
export function firstIssue({ issues: [issue] }: z.ZodError): string {
  const path = issue?.path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  const message = issue?.message.replace(/^Invalid input: /, '').replace(', received undefined', ', but it is absent');
  return path ? `${path.replace(/^\./, '')}: ${message}` : `${message}`;
}
