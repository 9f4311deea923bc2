import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { decodeText, fileProblem } from '../util/decode.js';
import { InputError } from './api/error.js';

/** Words a failure to read or decode a file; `label` starts the sentence. */
export function fileError(label: string, error: unknown): InputError {
  return error instanceof InputError ? error : new InputError(`${label} ${fileProblem(error)}.`);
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
