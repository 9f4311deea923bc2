import { type RawNode, type RawObject, timeOf } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { identityOf, refOf } from '../../model/reference.js';
import type { Gap } from '../../model/snapshot.js';
import { locate } from '../../model/tables.js';
import { kubeVersion } from '../../model/version.js';
import { inCurrentShape } from '../device-versions.js';
import { SNAPSHOT_KINDS } from '../kinds.js';
import { type ObjectType, typeKey } from '../objects.js';
import type { SavedContents } from './contents.js';
import { complete, identify, isHandWritten } from './defaults.js';
import { impliedObjects, unappliedAmong } from './implied.js';
import { unpack } from './packed.js';
import { PartialLookup } from './partial-lookup.js';
import type { SnapshotHeader } from './snapshot-file.js';
import { type Source, sourceFromObjects } from './source.js';

export interface SavedSource extends Source {
  /** When the cluster was as the files show it, as near as they tell. */
  readonly now: number;
  /** The manifests among the files that have never been applied. */
  readonly unapplied: readonly ObjectRef[];
}

const TAINT_RULES_SINCE = 37;
const TIMES =
  /^(creationTimestamp|lastTimestamp|eventTime|lastObservedTime|renewTime|last(Heartbeat|Transition|Update)Time)$/;

/** The newest timestamp stands for the present, since by today's clock every saved Lease has expired. */
function newestTime(value: unknown, key = ''): number {
  if (typeof value === 'string') return (TIMES.test(key) && timeOf(value)) || 0;
  if (typeof value !== 'object' || value === null) return 0;
  let newest = 0;
  for (const name in value) newest = Math.max(newest, newestTime(value[name as keyof object], name));
  return newest;
}

function nodeInfosOf(objects: readonly RawObject[]) {
  return objects.flatMap((object) => (object.kind === 'Node' && unpack(object as RawNode).status?.nodeInfo) || []);
}

/** Pods left out of the files would look like free room, so this guesses whether only some namespaces were saved. */
function seemsToLackPods(contents: SavedContents, objects: readonly RawObject[]): boolean {
  const namespaces = new Set(objects.flatMap(({ kind, metadata }) => (kind === 'Pod' ? [metadata.namespace] : [])));
  const isDump = contents.lists.has('ReplicationController');
  // Without --all-namespaces a dump has kube-system and the current namespace; a cluster has at least four.
  if (isDump) return (contents.lists.get('Pod') ?? 0) < 4;
  const hasKubelets = nodeInfosOf(objects).some((info) => info.containerRuntimeVersion);
  return hasKubelets && namespaces.size < 2;
}

function gapsOfFiles(contents: SavedContents, objects: readonly RawObject[], saved: ReadonlySet<string>): Gap[] {
  const gap = (kind: string, detail?: string): Gap => ({ kind, problem: 'not-saved', ...(detail && { detail }) });
  const sizeless = (objects as RawNode[]).filter(
    (node) => node.kind === 'Node' && isHandWritten(node) && Object.keys(node.status?.allocatable ?? {}).length < 2,
  );
  return [
    ...SNAPSHOT_KINDS.filter((type) => !saved.has(typeKey(type))).map(({ kind }) => gap(kind)),
    ...[...contents.truncated].map((kind) => gap(kind, 'only the first page of the list was saved')),
    ...(saved.has('Pod') && seemsToLackPods(contents, objects)
      ? [gap('Pod', 'only some namespaces seem to be saved')]
      : []),
    ...sizeless.map(({ metadata: { name } }) => ({ ...gap('Node', 'it has no status.allocatable'), name })),
  ];
}

function gapsOfSnapshot({ gaps, kinds }: SnapshotHeader): Gap[] {
  return kinds ? gaps : [...gaps, { kind: 'DeviceTaintRule', problem: 'not-saved' }];
}

/** Files cannot be expected to hold a kind that their cluster does not serve by default. */
function isNewerKind({ kind, problem }: Gap, version: string | undefined): boolean {
  return kind === 'DeviceTaintRule' && problem === 'not-saved' && kubeVersion(version).minor < TAINT_RULES_SINCE;
}

/** A node's kubelet is never newer than the API server, and seldom much older. */
function versionOfNodes(objects: readonly RawObject[]): string | undefined {
  const versions = nodeInfosOf(objects).flatMap((info) => info.kubeletVersion || []);
  return versions
    .map(String)
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .at(-1);
}

function toObjects(contents: SavedContents, defaultNamespace: string) {
  const all = new Map<string, RawObject>();
  const gaps: Gap[] = [];
  // Kinds outside the snapshot go by their group too, since a custom resource may share a built-in kind's name.
  const keyFor = (object: RawObject) =>
    (locate(refOf(object)) ? '' : `${typeKey(object)}:`) + identityOf(refOf(object));
  for (const object of contents.objects) {
    identify(object, defaultNamespace);
    try {
      all.set(keyFor(object), inCurrentShape(object));
    } catch {
      const { kind, namespace, name } = refOf(object);
      gaps.push({ kind, namespace, name, problem: 'unparsable' });
    }
  }
  const unapplied = unappliedAmong([...all.values()]);
  if (!contents.header) {
    for (const object of impliedObjects(all)) if (!all.has(keyFor(object))) all.set(keyFor(object), object);
  }
  for (const object of all.values()) complete(object, all);
  return { objects: [...all.values()], gaps, unapplied };
}

/** Of two copies of an object, the later one counts. */
export function assemble(contents: SavedContents, defaultNamespace: string): SavedSource {
  const { header, logs } = contents;
  const { objects, gaps, unapplied } = toObjects(contents, defaultNamespace);
  const saved = new Set([...contents.lists.keys(), ...objects.map(typeKey)]);
  const savedIn = new Set(objects.map((object) => `${typeKey(object)} ${object.metadata.namespace}`));
  const covers = ({ namespace, ...type }: ObjectType & { namespace?: string }) => {
    if (locate({ ...type, name: '' })) return true;
    return !header && (namespace ? savedIn.has(`${typeKey(type)} ${namespace}`) : saved.has(typeKey(type)));
  };
  const version = header?.serverVersion ?? contents.version ?? versionOfNodes(objects);
  const unsaved = header ? gapsOfSnapshot(header) : gapsOfFiles(contents, objects, saved);
  const { snapshot, lookup } = sourceFromObjects(objects, {
    version,
    gaps: [...gaps, ...unsaved.filter((gap) => !isNewerKind(gap, version))],
    logs,
  });
  return {
    snapshot,
    unapplied,
    lookup: new PartialLookup(lookup, covers, header?.reads),
    now: header
      ? Date.parse(header.savedAt)
      : objects.reduce((newest, object) => Math.max(newest, newestTime(unpack(object))), 0) || Date.now(),
  };
}
