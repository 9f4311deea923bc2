import { once } from 'node:events';

/** A mistake in the command line, which exits with 2. */
export class UsageError extends Error {}

/** Waits for a slow reader, so that a large answer is never held twice. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
