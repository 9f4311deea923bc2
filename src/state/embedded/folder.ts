import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { StateUnavailableError } from '../errors.js';

/** `shelf` is the stored name of the record's collection. */
const StoredEntry = z.object({ shelf: z.string(), id: z.string(), expiresAt: z.number(), text: z.string() });
export type StoredEntry = z.output<typeof StoredEntry>;

const OUR_FILE = /^[0-9a-f]{32}\.json(\.new)?$/;
const TOUCH_EVERY_MS = 1000;
const ABANDONED_AFTER_MS = 5000;

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A file per record, flushed to disk and then renamed into place, so that a crash leaves the old record or the new one. */
export class Folder {
  readonly #owner: string;
  #touching: NodeJS.Timeout | undefined;

  constructor(private readonly path: string) {
    this.#owner = join(path, 'owner.pid');
  }

  /**
   * Takes the folder for this process. A pid says nothing about another container, so the owner also keeps touching its
   * file, and a recently touched file is watched until it is touched again or counts as abandoned.
   */
  async lock(): Promise<void> {
    this.#guarded(() => mkdirSync(this.path, { recursive: true, mode: 0o700 }));
    const touchedAt = () => this.#guarded(() => statSync(this.#owner, { throwIfNoEntry: false })?.mtimeMs);
    const first = touchedAt();
    if (first !== undefined) {
      const pid = Number(this.#guarded(() => readFileSync(this.#owner, 'utf8')));
      const deadline = Math.min(first, Date.now()) + ABANDONED_AFTER_MS;
      while (!isRunning(pid) && touchedAt() === first && Date.now() < deadline) await sleep(100);
      if (isRunning(pid) || (touchedAt() ?? first) !== first) {
        throw new StateUnavailableError(
          `Process ${pid} is using the data folder ${this.path}: stop it, set REDIS_URL to run several, or delete ${this.#owner} if it is not why-pending.`,
        );
      }
      this.release();
    }
    this.#guarded(() => writeFileSync(this.#owner, String(process.pid), { flag: 'wx' }));
    this.#touching = setInterval(() => utimes(this.#owner, new Date(), new Date(), () => {}), TOUCH_EVERY_MS).unref();
  }

  read(warn: (message: string) => void): StoredEntry[] {
    const names = this.#guarded(() => readdirSync(this.path)).filter((name) => OUR_FILE.test(name));
    return names.flatMap((name) => {
      const file = join(this.path, name);
      if (name.endsWith('.new')) {
        this.#guarded(() => rmSync(file));
        return [];
      }
      const text = this.#guarded(() => readFileSync(file, 'utf8'));
      try {
        return [StoredEntry.parse(JSON.parse(text))];
      } catch {
        this.#guarded(() => renameSync(file, `${file}.damaged`));
        warn(`The record ${file} is damaged, and was set aside as ${name}.damaged.`);
        return [];
      }
    });
  }

  write(entry: StoredEntry): void {
    const file = this.#fileOf(entry);
    this.#guarded(() => {
      writeFileSync(`${file}.new`, JSON.stringify(entry), { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    });
  }

  remove(entry: StoredEntry): void {
    this.#guarded(() => rmSync(this.#fileOf(entry), { force: true }));
  }

  release(): void {
    clearInterval(this.#touching);
    this.#guarded(() => rmSync(this.#owner, { force: true }));
  }

  #fileOf({ shelf, id }: StoredEntry): string {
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
