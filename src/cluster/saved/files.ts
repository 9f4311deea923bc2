import { createReadStream } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '../../util/decode.js';
import { InputError } from '../api/error.js';
import { fileError } from '../input.js';
import { assemble, type SavedSource } from './assemble.js';
import { Contents } from './contents.js';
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

/** Reads files, folders and standard input as one cluster. Rejects with an `InputError` that names the cause. */
export async function readSavedCluster(paths: readonly string[], options: ReadOptions = {}): Promise<SavedSource> {
  const { namespace = 'default', maxBytes = LIMITS.bytes } = options;
  const contents = new Contents({ packs: true });
  let total = 0;
  const count = (bytes: number, soFar = total) => {
    if (soFar + bytes <= maxBytes) return soFar + bytes;
    throw overLimit(inMiB(maxBytes));
  };
  const add = (label: string, bytes: Buffer, optional: boolean) => {
    total = count(bytes.length);
    for (const piece of piecesOf(label, bytes, options.uncutBytes)) {
      contents.add(piece.label, decodeText(piece.bytes), optional, piece.continues);
    }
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
    try {
      if (path === '-') return add(label, await readAll(options.stdin ?? process.stdin), false);
      if (/^https?:\/\//.test(path)) throw new InputError(`${path} is a URL; download it and pass the file.`);
      const entry = await stat(path);
      if (!entry.isDirectory()) {
        count(entry.size);
        return add(label, await (entry.isFile() ? readFile(path) : readAll(createReadStream(path))), optional);
      }
      for (const file of await manifestsUnder(path)) await addPath(file, true);
    } catch (error) {
      throw fileError(label, error);
    }
  };
  for (const path of paths) await addPath(path, false);
  if (contents.objects.length === 0) {
    const where = paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');
    throw new InputError(`There are no Kubernetes objects in ${where}; save some with ${SAVE_COMMAND}.`);
  }
  return assemble(contents, namespace);
}
