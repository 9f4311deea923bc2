import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

type Program = typeof import('./program.js');

/**
 * Loads the program as scripts/bundle.js wrote it, with the bytecode that V8 compiled then: parsing would take longer
 * than the answer about a small cluster. V8 ignores bytecode that another version of Node made, and parses after all.
 */
export function loadProgram(): Program {
  const url = new URL('program.bundle.js', import.meta.url);
  const cache = new URL('program.bundle.cache', url);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(url, 'latin1'), { filename: fileURLToPath(url), cachedData });
  const module = { exports: {} as Program };
  script.runInThisContext()(module, createRequire(url), url.href);
  return module.exports;
}
