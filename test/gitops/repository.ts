import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { Config } from '../../src/config/schema/config.js';
import { GitOpsError } from '../../src/gitops/error.js';
import { LocalSession } from '../../src/gitops/local-session.js';
import { changedLines } from '../../src/gitops/pull-request.js';
import { Remotes } from '../../src/gitops/remotes.js';
import { Checkout } from '../../src/gitops/workspace/checkout.js';
import { render } from '../../src/model/text.js';
import { binary } from '../support/binaries.js';
import { sourcesOf } from '../support/explain.js';
import { temporaryFolder } from '../support/processes.js';
import { changed } from './shop.js';

/** Puts helm and kustomize on this process's PATH, and gives that. */
export async function useRenderers() {
  const folders = [dirname(await binary('helm')), dirname(await binary('kustomize'))];
  process.env.PATH = [...folders, process.env.PATH].join(delimiter);
  return process.env.PATH;
}

/** A file is its text, an object, or a list of documents. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(
      join(root, path),
      isRaw
        ? content
        : [content]
            .flat()
            .map((each) => stringify(each, { aliasDuplicateObjects: false }))
            .join('---\n'),
    );
  }
  return root;
}

let parent;
let made = 0;

export function folderWith(files) {
  parent ??= temporaryFolder('repositories').path;
  return writeFiles(join(parent, String(made++)), { '.keep': '', ...files });
}

/** The edit in a folder that turns one live object into another. `objects` is the rest of the cluster. */
export async function editFor(root, before, after, { objects = [], origins, gitops, secrets = {}, charts } = {}) {
  const { lookup, snapshot } = sourcesOf(objects);
  const remotes = new Remotes(Config.parse({ gitops }).gitops, secrets);
  const session = new LocalSession({ lookup, version: snapshot.version, origins }, remotes, new Checkout(root), charts);
  try {
    const edit = await session.editFor({ atSource: [{ before, after }], steps: [] });
    return { ...edit, notes: edit.notes.map((note) => render(note)) };
  } finally {
    await session.close();
  }
}

/** The changed lines of an edit, under their files' names, or the sentence that refuses it. */
export async function outcomeOf(files, before, fix, objects = [], options = {}) {
  const root = typeof files === 'string' ? files : folderWith(files);
  try {
    const edit = await editFor(root, before, changed(before, fix), { objects, ...options });
    return [changedLines(edit), ...edit.notes].join('\n');
  } catch (error) {
    if (!(error instanceof GitOpsError)) throw error;
    return `refused: ${error.message}`;
  }
}
