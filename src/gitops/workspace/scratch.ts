import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { say } from '../../model/text.js';
import { yieldIfBusy } from '../../util/yield.js';
import { LimitError } from './programs.js';

const MAX_BYTES = 256 * 2 ** 20;

/** A temporary folder. The renderers see only copies in here, never the checkout itself. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'why-pending-')));
  #bytes = 0;

  folder(): string {
    return mkdtempSync(join(this.root, 'd'));
  }

  write(file: string, content: string | Buffer): void {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  /** Like `write`, for what counts against the limit of size. */
  async copy(file: string, content: Buffer): Promise<void> {
    this.count(content.length);
    this.write(file, content);
    await yieldIfBusy();
  }

  count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_BYTES) throw new LimitError(say`The files to render are larger than 256 MiB.`);
  }

  remove(): Promise<void> {
    return rm(this.root, { recursive: true, force: true });
  }
}
