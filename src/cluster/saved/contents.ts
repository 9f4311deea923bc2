import { isRecord } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { keyOf } from '../../model/reference.js';
import type { InputError } from '../api/error.js';
import { firstIssue } from '../input.js';
import { typeKey } from '../objects.js';
import { notManifests, parseDocuments, SAVE_COMMAND } from './documents.js';
import { AnyObject, isServed, KIND_SCHEMAS } from './schema.js';
import { parseHeader, SNAPSHOT_KIND, type SnapshotHeader } from './snapshot-file.js';

type Fields = Record<string, unknown>;

/** Aliases can make a small YAML file stand for an endless one. */
const MAX_VALUES_PER_OBJECT = 200_000;
const MAX_DEPTH = 100;

/** A copy without nulls. In a map of labels a null is an empty value, as in `node-role.kubernetes.io/worker:`. */
function withoutNulls(root: Fields): Fields | undefined {
  let budget = MAX_VALUES_PER_OBJECT;
  const copy = (value: unknown, key: string, depth: number): unknown => {
    if (depth > MAX_DEPTH) budget = -1;
    if (--budget < 0) return undefined;
    if (Array.isArray(value)) return value.flatMap((item) => (item === null ? [] : [copy(item, '', depth + 1)]));
    if (!isRecord(value)) return value;
    const keepsEmpty = /^(labels|matchLabels|nodeSelector)$/.test(key);
    const entries = Object.entries(value).filter(
      ([name, item]) => name !== 'fieldsV1' && (item !== null || keepsEmpty),
    );
    return Object.fromEntries(entries.map(([name, item]) => [name, copy(item ?? '', name, depth + 1)]));
  };
  const result = copy(root, '', 0) as Fields;
  return budget < 0 ? undefined : result;
}

function describe({ kind, metadata }: Fields): string {
  const { namespace, name } = isRecord(metadata) ? metadata : ({} as Fields);
  if (typeof name !== 'string' || !name) return `a nameless ${kind}`;
  return `the ${kind} ${keyOf(typeof namespace === 'string' ? namespace : undefined, name)}`;
}

/** What a set of saved files holds, checked as it is added. A malformed object is an error: none is ever dropped. */
export class Contents {
  readonly objects: RawObject[] = [];
  readonly logs: Record<string, readonly string[]> = {};
  /** How many typed lists, such as a PodList, there were of each kind. An empty one shows that there is none. */
  readonly lists = new Map<string, number>();
  /** Kinds of which a list was only the first page. */
  readonly truncated = new Set<string>();
  header: SnapshotHeader | undefined;
  version: string | undefined;

  /** A file that was found in a folder is `optional`: it is passed over if it has nothing to do with Kubernetes. */
  add(label: string, text: string, optional: boolean): void {
    if (optional && !/\b(apiVersion|kind|serverVersion)\b/.test(text)) return;
    const { documents, logs } = parseDocuments(label, text);
    Object.assign(this.logs, logs);
    const refuse = (clause: string) => notManifests(label, text, clause);
    for (const document of documents.flat()) this.#addDocument(label, document, {}, refuse);
  }

  #addDocument(label: string, document: unknown, type: Fields, refuse: (clause: string) => InputError): void {
    if (isRecord(document) && isRecord(document.serverVersion)) {
      this.version = String(document.serverVersion.gitVersion);
      return;
    }
    const fields = isRecord(document) ? { ...type, ...document } : {};
    const { kind, apiVersion, items, metadata } = fields;
    if (typeof kind !== 'string') {
      const missing = Array.isArray(items) ? 'a list that may have been cut short' : 'something that is no manifest';
      throw refuse(`holds ${missing}: it has no \`kind\`; save the cluster with ${SAVE_COMMAND}`);
    }
    if (kind === 'Status') throw refuse('holds an error from the API server in place of manifests');
    if (kind === 'Table') throw refuse(`holds a table, not manifests; save the cluster with ${SAVE_COMMAND}`);
    if (/^(kustomize\.config|kubescheduler\.config|kubeadm)\.k8s\.io\//.test(String(apiVersion))) return;
    if (kind === 'Config' && 'clusters' in fields)
      throw refuse('is a kubeconfig, not manifests; pass it with --kubeconfig');
    if (kind === SNAPSHOT_KIND && 'savedAt' in fields) this.header = parseHeader(label, fields);
    else if (!(kind.endsWith('List') && 'items' in fields)) {
      this.objects.push(this.#checked(fields, refuse));
      return;
    }
    if (items !== null && !Array.isArray(items)) throw refuse(`holds a ${kind} whose \`items\` is not a list`);
    const itemType = /^(.+)List$/.exec(kind)?.[1];
    if (itemType) {
      const key = typeKey({ apiVersion: String(apiVersion), kind: itemType });
      this.lists.set(key, (this.lists.get(key) ?? 0) + 1);
      if (isRecord(metadata) && metadata.continue) this.truncated.add(itemType);
    }
    for (const item of items ?? [])
      this.#addDocument(label, item, itemType ? { apiVersion, kind: itemType } : {}, refuse);
  }

  #checked(fields: Fields, refuse: (clause: string) => InputError): RawObject {
    const clean = withoutNulls(fields);
    if (!clean) throw refuse(`has ${describe(fields)}, which is too large or too deeply nested`);
    if (isRecord(clean.metadata) && typeof clean.metadata.generateName === 'string') {
      clean.metadata.name ??= `${clean.metadata.generateName}${this.objects.length}`;
    }
    const common = AnyObject.safeParse(clean);
    const checked = common.success
      ? (KIND_SCHEMAS.get(typeKey(common.data))?.safeParse(common.data) ?? common)
      : common;
    if (!checked.success) throw refuse(`has ${describe(fields)}, which is malformed (${firstIssue(checked.error)})`);
    const object = checked.data as RawObject;
    if (!isServed(object)) {
      throw refuse(`has ${describe(fields)} with apiVersion ${object.apiVersion}, which Kubernetes does not serve`);
    }
    return object;
  }
}
