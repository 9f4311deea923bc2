import { readdirSync } from 'node:fs';
import { findBinary, HOW_TO_GET_SERVERS, SERVER_PROGRAMS } from './binaries.js';

/** Runs last, so that the notice stands under the test summary. */
export function teardown() {
  const suites = readdirSync(new URL('..', import.meta.url), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.server.test.ts'))
    .sort();
  const missing = SERVER_PROGRAMS.filter((program) => !findBinary(program));
  console.warn(`Left out ${suites.length} suites, because this machine lacks ${missing.join(', ')}:`);
  for (const suite of suites) console.warn(`  test/${suite}`);
  console.warn(HOW_TO_GET_SERVERS);
}
