import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import type { GitPath } from '../../model/source.js';
import { say } from '../../model/text.js';
import { GitOpsError } from '../error.js';

const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_FILES = 100_000;
const SKIPPED = new Set(['.git', 'node_modules']);

export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Follows the links of as much of the path as exists. Undefined for a link that leads nowhere. */
function realPathOf(path: string): string | undefined {
  if (existsSync(path)) return realpathSync(path);
  const parent = realPathOf(dirname(path));
  if (!parent || (isFolder(parent) && lstatSync(path, { throwIfNoEntry: false }))) return undefined;
  return join(parent, basename(path));
}

export const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();

/** A working tree, of which nothing outside is ever read, whatever a path or a link says. It deals in absolute paths. */
export class Checkout {
  readonly root: string;

  constructor(
    root: string,
    readonly location: Omit<GitPath, 'path'> = {},
  ) {
    this.root = realpathSync(root);
  }

  /** The real place of a path, which need not exist. */
  resolve(path: string, from = this.root): string {
    const joined = join(from, path);
    const real = isInside(joined, this.root) && !path.includes('\0') ? realPathOf(joined) : undefined;
    if (real && isInside(real, this.root) && !this.nameOf(real).split('/').includes('.git')) return real;
    throw new GitOpsError(say`${this.nameOf(joined)} leads outside the repository's files, and is not followed.`);
  }

  /** The path as Git writes it. */
  nameOf(file: string): string {
    return relative(this.root, file).split(sep).join('/') || '.';
  }

  bytesOf(file: string): Buffer | undefined {
    const real = this.resolve(relative(this.root, file));
    const stats = existsSync(real) ? statSync(real) : undefined;
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_FILE_BYTES) throw new GitOpsError(say`${this.nameOf(file)} is larger than 16 MiB.`);
    return readFileSync(real);
  }

  /** With its line ends and byte order mark, so that writing it back changes nothing. */
  textOf(file: string): string | undefined {
    const bytes = this.bytesOf(file);
    if (!bytes) return undefined;
    const text = bytes.toString();
    if (text.includes('\0') || !Buffer.from(text).equals(bytes)) {
      throw new GitOpsError(say`${this.nameOf(file)} is not UTF-8 text; save it as that.`);
    }
    return text;
  }

  /** Links to files are listed; links to folders are followed only if asked, and then at most a few deep. */
  async filesIn(folder = this.root, { followsLinks = false } = {}): Promise<string[]> {
    const files: string[] = [];
    const pending = [{ path: folder, links: 0 }];
    for (const { path, links } of pending) {
      for (const entry of await readdir(path, { withFileTypes: true })) {
        const child = join(path, entry.name);
        if (SKIPPED.has(entry.name)) continue;
        if (entry.isDirectory()) pending.push({ path: child, links });
        else if (!entry.isSymbolicLink() || !isFolder(child)) files.push(child);
        else if (followsLinks && links < 3) {
          this.resolve(relative(this.root, child));
          pending.push({ path: child, links: links + 1 });
        }
      }
      if (files.length + pending.length > MAX_FILES) {
        throw new GitOpsError(say`${this.nameOf(folder)} holds more than 100,000 files.`);
      }
    }
    return files.sort();
  }
}
