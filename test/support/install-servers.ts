import { binary, SERVER_PROGRAMS } from './binaries.js';

/** Installs before the first server suite starts, so that no download counts against a test's time-out. */
export async function setup() {
  for (const program of SERVER_PROGRAMS) await binary(program);
}
