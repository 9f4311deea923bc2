import { isRecord } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { keyOf, refOf } from '../../model/reference.js';
import { locate } from '../../model/tables.js';
import { inert } from '../../model/text.js';
import type { InputError } from '../api/error.js';
import { firstIssue } from '../input.js';
import { typeKey } from '../objects.js';
import { notManifests, parseDocuments, SAVE_COMMAND } from './documents.js';
import { inMiB, LIMITS, overLimit } from './limits.js';
import { detached, pack } from './packed.js';
import { AnyObject, isServed, KIND_SCHEMAS } from './schema.js';
import { parseHeader, SNAPSHOT_KIND, type SnapshotHeader } from './snapshot-file.js';

type Fields = Record<string, unknown>;

/** What any value weighs, besides its text. */
const VALUE_WEIGHT = 16;
/** What stays of a packed object counts as kept only past this size. The limit on objects allows for the rest. */
const USUAL_METADATA_BYTES = 640;
const MAX_DEPTH = 100;

/**
 * A copy without nulls, and its weight; no copy if it is too heavy or deep, as aliases can make it. In a map of labels a
 * null is an empty value, as in `node-role.kubernetes.io/worker:`.
 */
function withoutNulls(root: Fields, maxWeight: number): { clean?: Fields; weight: number } {
  let weight = 0;
  const copy = (value: unknown, key: string, depth: number): unknown => {
    weight +=
      depth > MAX_DEPTH ? maxWeight : VALUE_WEIGHT + key.length + (typeof value === 'string' ? value.length : 0);
    if (weight > maxWeight) return undefined;
    if (Array.isArray(value)) return value.map((item) => copy(item, '', depth + 1)).filter((item) => item !== null);
    if (!isRecord(value)) return value;
    const keepsEmpty = /^(labels|matchLabels|nodeSelector)$/.test(key);
    const fields: [string, unknown][] = [];
    for (const [name, item] of Object.entries(value)) {
      if (name === 'fieldsV1' || (item === null && !keepsEmpty)) weight++;
      else fields.push([name, copy(item ?? '', name, depth + 1)]);
    }
    return Object.fromEntries(fields);
  };
  const clean = copy(root, '', 0) as Fields;
  return { clean: weight > maxWeight ? undefined : clean, weight };
}

/** Of these kinds a snapshot keeps only a small record, or nothing. */
function isPackable(object: RawObject): boolean {
  const table = locate(refOf(object))?.table;
  return Boolean(object.metadata.uid) && (!table || table === 'pods' || table === 'workloads' || table === 'nodes');
}

function describe({ kind, metadata }: Fields): string {
  const { namespace, name } = isRecord(metadata) ? metadata : ({} as Fields);
  if (typeof name !== 'string' || !name) return `a nameless ${kind}`;
  return inert(`the ${kind} ${keyOf(typeof namespace === 'string' ? namespace : undefined, name)}`);
}

/** What a set of saved files holds, checked as it is added. A malformed object is an error: none is ever dropped. */
export class SavedContents {
  readonly objects: RawObject[] = [];
  readonly logs: Record<string, readonly string[]> = {};
  /** How many typed lists, such as a PodList, there were of each kind. An empty one shows that there is none. */
  readonly lists = new Map<string, number>();
  /** Kinds of which a list was only the first page. */
  readonly truncated = new Set<string>();
  header: SnapshotHeader | undefined;
  version: string | undefined;
  /** How much more the text that is being added may stand for. Aliases can make a small file an endless one. */
  #weightLeft = 0;
  #keptWeight = 0;

  /** With `packs`, objects that a cluster has stored are held packed, and have to be read through `unpack`. */
  constructor(private readonly options: { packs?: boolean } = {}) {}

  /** A file that was found in a folder is `optional`: it is passed over if it has nothing to do with Kubernetes. */
  add(label: string, text: string, optional: boolean, continuesList = false): void {
    if (optional && !/\b(apiVersion|kind|serverVersion)\b/.test(text)) return;
    const { documents, logs } = parseDocuments(label, text);
    this.#keep(Object.values(logs).join().length);
    Object.assign(this.logs, detached(logs));
    this.#weightLeft = LIMITS.objectBytes + text.length * VALUE_WEIGHT;
    const listsBefore = new Map(continuesList ? this.lists : []);
    const refuse = (clause: string) => notManifests(label, text, clause);
    for (const document of documents.flat()) this.#addDocument(label, document, {}, refuse);
    for (const [kind, count] of listsBefore) this.lists.set(kind, count);
  }

  #addDocument(
    label: string,
    document: unknown,
    type: Fields,
    refuse: (clause: string) => InputError,
    depth = 0,
  ): void {
    if (isRecord(document) && isRecord(document.serverVersion)) {
      this.version = String(document.serverVersion.gitVersion);
      return;
    }
    const fields = isRecord(document) ? { ...type, ...document } : {};
    this.#weightLeft -= VALUE_WEIGHT * Object.keys(fields).length;
    if (this.#weightLeft < 0 || depth > MAX_DEPTH) throw refuse('has aliases or lists that expand too far');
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
      this.#addObject(fields, refuse);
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
      this.#addDocument(label, item, itemType ? { apiVersion, kind: itemType } : {}, refuse, depth + 1);
  }

  #keep(weight: number): void {
    this.#keptWeight += weight;
    if (this.#keptWeight > LIMITS.keptBytes)
      throw overLimit(`${inMiB(LIMITS.keptBytes)} of objects that are kept whole`);
  }

  #addObject(fields: Fields, refuse: (clause: string) => InputError): void {
    if (this.objects.length >= LIMITS.objects) throw overLimit(`${LIMITS.objects.toLocaleString('en')} objects`);
    const { clean, weight } = withoutNulls(fields, Math.min(this.#weightLeft, LIMITS.objectBytes));
    this.#weightLeft -= weight;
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
    const packed = this.options.packs && isPackable(object) ? pack(object) : undefined;
    this.#keep(packed ? Math.max(0, JSON.stringify(packed.metadata).length - USUAL_METADATA_BYTES) : weight);
    this.objects.push(packed ?? detached(object));
  }
}
