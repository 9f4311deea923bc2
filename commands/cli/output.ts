import { once } from 'node:events';
import { dump } from 'js-yaml';

/** A mistake in the command line, which exits with 2. */
export class UsageError extends Error {}

/** Waits for a slow reader, so that a large answer is never held twice. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export const toYaml = (value: unknown) => dump(value, { noRefs: true, lineWidth: -1, skipInvalid: true });
