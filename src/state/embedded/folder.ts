import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { StateUnavailableError } from '../errors.js';

const Entry = z.object({ shelf: z.string(), id: z.string(), expiresAt: z.number(), text: z.string() });
export type Entry = z.output<typeof Entry>;

const OUR_FILE = /^[0-9a-f]{32}\.json(\.new)?$/;

function isRunning(pid: number): boolean {
  try {
    // In a container, the last process had our own number.
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A file per record, replaced by a rename, so that a crash leaves the old record or the new one. */
export class Folder {
  readonly #owner: string;

  constructor(private readonly path: string) {
    this.#owner = join(path, 'owner.pid');
    const pid = this.#guarded(() => {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      return Number(readFileSync(this.#owner, { encoding: 'utf8', flag: 'a+' }));
    });
    if (isRunning(pid)) {
      throw new StateUnavailableError(
        `Process ${pid} is using the data folder ${path}: stop it, set REDIS_URL to run several, or delete ${this.#owner} if it is not why-pending.`,
      );
    }
    this.#guarded(() => writeFileSync(this.#owner, String(process.pid)));
  }

  read(warn: (message: string) => void): Entry[] {
    const names = this.#guarded(() => readdirSync(this.path)).filter((name) => OUR_FILE.test(name));
    return names.flatMap((name) => {
      const file = join(this.path, name);
      if (name.endsWith('.new')) {
        this.#guarded(() => rmSync(file));
        return [];
      }
      const text = this.#guarded(() => readFileSync(file, 'utf8'));
      try {
        return [Entry.parse(JSON.parse(text))];
      } catch {
        this.#guarded(() => renameSync(file, `${file}.damaged`));
        warn(`The record ${file} is damaged, and was set aside as ${name}.damaged.`);
        return [];
      }
    });
  }

  write(entry: Entry): void {
    const file = this.#fileOf(entry);
    this.#guarded(() => {
      writeFileSync(`${file}.new`, JSON.stringify(entry), { mode: 0o600 });
      renameSync(`${file}.new`, file);
    });
  }

  remove(entry: Entry): void {
    this.#guarded(() => rmSync(this.#fileOf(entry), { force: true }));
  }

  release(): void {
    this.#guarded(() => rmSync(this.#owner, { force: true }));
  }

  #fileOf({ shelf, id }: Entry): string {
    return join(this.path, `${createHash('sha256').update(`${shelf}:${id}`).digest('hex').slice(0, 32)}.json`);
  }

  #guarded<T>(action: () => T): T {
    try {
      return action();
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      throw new StateUnavailableError(
        `The data folder ${this.path} cannot be used (${code}): set WHY_PENDING_DATA_DIR to a writable folder, or set REDIS_URL.`,
        { cause },
      );
    }
  }
}
