import { createReadStream } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '../../util/decode.js';
import { InputError } from '../api/error.js';
import { fileError } from '../input.js';
import { assemble, type SavedSource } from './assemble.js';
import { SavedContents } from './contents.js';
import { SAVE_COMMAND } from './documents.js';
import { inMiB, LIMITS, overLimit } from './limits.js';
import { piecesOf } from './pieces.js';

export interface ReadOptions {
  /** For hand-written objects that name none. */
  readonly namespace?: string | undefined;
  /** What the path `-` stands for. */
  readonly stdin?: AsyncIterable<Buffer>;
  readonly maxBytes?: number;
  readonly uncutBytes?: number;
}

/** Links to folders are not followed, so a loop of them ends. */
async function manifestsUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const paths: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) paths.push(...(await manifestsUnder(path)));
    else if (/\.(ya?ml|json)$/i.test(entry.name)) paths.push(path);
  }
  return paths;
}

export const describePaths = (paths: readonly string[]) =>
  paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');

interface InputFile {
  readonly path: string;
  /** Begins a sentence about it. */
  readonly label: string;
  readonly bytes: Buffer;
  /** It was found in a folder, and may have nothing to do with Kubernetes. */
  readonly optional: boolean;
}

/** Hands over each file, the manifests in each folder, and standard input for `-`. */
export async function readEach(
  paths: readonly string[],
  { stdin, maxBytes = LIMITS.bytes, tooLarge = overLimit(inMiB(maxBytes)) }: ReadOptions & { tooLarge?: InputError },
  use: (file: InputFile) => void,
): Promise<void> {
  let total = 0;
  const count = (bytes: number, soFar = total) => {
    if (soFar + bytes <= maxBytes) return soFar + bytes;
    throw tooLarge;
  };
  const readAll = async (stream: AsyncIterable<Buffer>) => {
    const chunks = [];
    let bytes = total;
    for await (const chunk of stream) {
      bytes = count(chunk.length, bytes);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  };
  const addPath = async (path: string, optional: boolean) => {
    const label = path === '-' ? 'Standard input' : path;
    const add = (bytes: Buffer) => {
      total = count(bytes.length);
      use({ path, label, bytes, optional });
    };
    try {
      if (path === '-') return add(await readAll(stdin ?? process.stdin));
      if (/^https?:\/\//.test(path)) throw new InputError(`${path} is a URL; download it and pass the file.`);
      const entry = await stat(path);
      if (!entry.isDirectory()) {
        count(entry.size);
        return add(await (entry.isFile() ? readFile(path) : readAll(createReadStream(path))));
      }
      for (const file of await manifestsUnder(path)) await addPath(file, true);
    } catch (error) {
      throw fileError(label, error);
    }
  };
  for (const path of paths) await addPath(path, false);
}

/** Reads files, folders and standard input as one cluster. Rejects with an `InputError` that names the cause. */
export async function readSavedCluster(paths: readonly string[], options: ReadOptions = {}): Promise<SavedSource> {
  const contents = new SavedContents({ packs: true });
  await readEach(paths, options, ({ label, bytes, optional }) => {
    for (const piece of piecesOf(label, bytes, options.uncutBytes)) {
      contents.add(piece.label, decodeText(piece.bytes), optional, piece.continues);
    }
  });
  if (contents.objects.length === 0)
    throw new InputError(`There are no Kubernetes objects in ${describePaths(paths)}; save some with ${SAVE_COMMAND}.`);
  return assemble(contents, options.namespace ?? 'default');
}
