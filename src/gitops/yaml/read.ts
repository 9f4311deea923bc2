import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { fieldOf, isRecord } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { plain, quote, say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import { isCollection, listAt, stringAt } from '../values.js';

const MAX_NODES = 3_000_000;

const merge = new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' });

/** Kubernetes and Helm read YAML 1.1, where these are booleans too. */
const boolean = new Type('tag:yaml.org,2002:bool', {
  kind: 'scalar',
  resolve: (text) => /^(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/.test(text),
  construct: (text) => /^(true|yes|on)$/i.test(text),
});

const schema = CORE_SCHEMA.extend({ implicit: [merge, boolean] });

/** Aliases let a few lines stand for billions of values, or for themselves. */
function isTooLarge(documents: unknown[]): boolean {
  const pending = [...documents];
  for (let seen = 0; pending.length > 0; seen++) {
    if (seen + pending.length > MAX_NODES) return true;
    const value = pending.pop();
    if (isCollection(value)) for (const child of Object.values(value)) pending.push(child);
  }
  return false;
}

/** `name` says in an error what the text is. */
export function readDocuments(text: string, name: string): unknown[] {
  let documents: unknown[];
  try {
    documents = loadAll(text, null, { schema, json: true });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = plain(error.mark ? `, at line ${error.mark.line + 1}` : '');
    throw new GitOpsError(say`${name} is not valid YAML${line}: ${quote(error.reason)}.`);
  }
  if (isTooLarge(documents)) throw new GitOpsError(say`${name} expands to too many values.`);
  return documents;
}

/** Empty for text that is no YAML, such as a template. */
export function documentsIn(text: string | undefined): unknown[] {
  try {
    return readDocuments(text ?? '', '');
  } catch (error) {
    if (error instanceof GitOpsError) return [];
    throw error;
  }
}

export function isManifest(value: unknown): value is RawObject {
  return isRecord(value) && Boolean(stringAt(value, 'kind') && stringAt(value.metadata, 'name'));
}

export interface Manifest {
  readonly object: RawObject;
  /** The document's number, and the object's place in it if that is a List. */
  readonly place: readonly [number, ...(string | number)[]];
}

export function manifestsIn(documents: readonly unknown[]): Manifest[] {
  return documents.flatMap((document, index): Manifest[] => {
    if (isManifest(document) && !document.kind.endsWith('List')) return [{ object: document, place: [index] }];
    return listAt(fieldOf(document, 'items')).flatMap((object, item) =>
      isManifest(object) ? [{ object, place: [index, 'items', item] }] : [],
    );
  });
}

export const objectsIn = (text: string, name: string) =>
  manifestsIn(readDocuments(text, name)).map(({ object }) => object);
