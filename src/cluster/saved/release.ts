import { isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument } from 'yaml';
import type { Path } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { identityOf, type ObjectRef, refOf } from '../../model/reference.js';
import { decodeText } from '../../util/decode.js';
import { InputError } from '../api/error.js';
import { SavedContents } from './contents.js';
import { identify } from './defaults.js';
import { describePaths, type ReadOptions, readEach } from './files.js';
import { inMiB, LIMITS } from './limits.js';

export interface FileLocation {
  /** As it was given; `-` for standard input. */
  readonly file: string;
  readonly line: number;
  /** The chart's template that Helm rendered it from. */
  readonly template?: string;
}

export interface ReleaseFiles {
  readonly manifests: readonly RawObject[];
  /** Where a manifest stands, or the nearest thing to one of its fields. */
  locate(ref: ObjectRef, field?: Path): FileLocation | undefined;
}

/** The document itself, and the items of a list. */
function manifestsIn(node: unknown): Node[] {
  const items = isMap(node) ? node.get('items') : node;
  return isSeq(items) ? items.items.flatMap(manifestsIn) : isMap(node) ? [node] : [];
}

function isManifestOf(node: Node, { kind, name, namespace }: ObjectRef): boolean {
  if (!isMap(node) || (node.get('kind') ?? kind) !== kind) return false;
  const [written, prefix, home] = ['name', 'generateName', 'namespace'].map((field) => node.getIn(['metadata', field]));
  const isNamed = written === undefined ? name.startsWith(String(prefix)) : String(written) === name;
  return isNamed && (!home || String(home) === namespace);
}

/** The offset of the deepest key on the path that the manifest has. */
function offsetOf(node: unknown, [key, ...rest]: Path, fallback: number): number {
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
  const item = isSeq(node) && typeof key === 'number' ? node.items[key] : undefined;
  const marker = pair?.key ?? item;
  return isNode(marker) ? offsetOf(pair?.value ?? item, rest, marker.range?.[0] ?? fallback) : fallback;
}

/** Only the documents that could be the one are parsed: this parser keeps positions, and is slow. */
function locateIn(file: string, text: string, ref: ObjectRef, field: Path): FileLocation {
  let location: FileLocation = { file, line: 1 };
  let linesBefore = 0;
  for (const source of text.split(/^(?=---(?:\s|$))/m)) {
    if (source.includes(ref.kind) && source.includes(ref.name.replace(/\d+$/, ''))) {
      const lineCounter = new LineCounter();
      const { contents } = parseDocument(source, { lineCounter, uniqueKeys: false });
      const node = manifestsIn(contents).findLast((each) => isManifestOf(each, ref));
      const line = node && linesBefore + lineCounter.linePos(offsetOf(node, field, node.range?.[0] ?? 0)).line;
      const template = /^# Source: (\S+)/m.exec(source)?.[1];
      if (line) location = { file, line, ...(template && { template }) };
    }
    linesBefore += source.split('\n').length - 1;
  }
  return location;
}

/** Reads the manifests that are about to be applied. Rejects with an `InputError` that names the cause. */
export async function readReleaseFiles(paths: readonly string[], options: ReadOptions = {}): Promise<ReleaseFiles> {
  const contents = new SavedContents();
  const origins = new Map<string, { file: string; text: string }>();
  const tooLarge = new InputError(`The release is over the limit of ${inMiB(LIMITS.releaseBytes)}.`);
  await readEach(paths, { maxBytes: LIMITS.releaseBytes, ...options, tooLarge }, ({ path, label, bytes, optional }) => {
    const [text, known] = [decodeText(bytes), contents.objects.length];
    contents.add(label, text, optional);
    if (contents.header) throw new InputError(`${label} is a snapshot of a cluster; pass it with --against.`);
    for (const manifest of contents.objects.slice(known)) {
      identify(manifest, options.namespace ?? 'default');
      origins.set(identityOf(refOf(manifest)), { file: path, text });
    }
  });
  if (contents.objects.length === 0) throw new InputError(`There are no manifests in ${describePaths(paths)}.`);
  if (contents.objects.length > LIMITS.releaseObjects)
    throw new InputError(`The release is over the limit of ${LIMITS.releaseObjects.toLocaleString('en')} objects.`);
  return {
    manifests: contents.objects,
    locate(ref, field = []) {
      const origin = origins.get(identityOf(ref));
      return origin && locateIn(origin.file, origin.text, ref, field);
    },
  };
}
