import { found, type Lookup } from '../../../model/lookup.js';
import type { Claim, RawObject, Volume } from '../../../model/raw.js';
import { identityOf, refOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import type { Sources } from '../../pipeline/context.js';
import { claimOnCreation } from '../../simulation/sandbox-storage.js';
import { lookupWith } from '../overlay-lookup.js';
import { isSupporting } from './manifests.js';
import { applied } from './merge.js';

/** The cluster once a release's objects, all but those that make pods, have been applied. */
export interface Groundwork {
  readonly snapshot: Snapshot;
  readonly lookup: Lookup;
  /** The objects that did not exist before. */
  readonly created: readonly RawObject[];
  /** The namespaces that the release uses, and that neither it nor the cluster has. */
  readonly absentNamespaces: ReadonlySet<string>;
}

const NEW_UID = 'forecast:';

export const isNewInRelease = ({ metadata }: RawObject) => metadata.uid?.startsWith(NEW_UID) === true;

/** A new object, with what the API server gives each. */
export function asCreated<T extends RawObject>(manifest: T, now: number): T {
  const { status: _, ...written } = manifest as T & { status?: unknown };
  const made = { uid: NEW_UID + identityOf(refOf(manifest)), creationTimestamp: new Date(now).toISOString() };
  return { ...written, metadata: { ...manifest.metadata, ...made } } as T;
}

function namespaceNamed(name: string, written?: RawObject): RawObject {
  const labels = { ...written?.metadata.labels, 'kubernetes.io/metadata.name': name };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { ...written?.metadata, name, labels } };
}

/** Kubernetes puts these into every namespace. */
const furnishingsOf = (namespace: string): RawObject[] => [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'default' } },
];

async function afterApply(
  manifest: RawObject,
  { lookup, now }: Sources,
): Promise<{ object: RawObject; isNew: boolean }> {
  // Secrets are never read.
  const live = manifest.kind === 'Secret' ? undefined : found(await lookup.get(refOf(manifest)));
  if (live) return { object: applied(manifest, live), isNew: false };
  const object = asCreated(manifest, now);
  if (object.kind === 'Namespace') return { object: namespaceNamed(object.metadata.name, object), isNew: true };
  const status = object.kind === 'PersistentVolume' ? { phase: 'Available' } : undefined;
  return { object: status ? ({ ...object, status } as Volume) : object, isNew: true };
}

export async function layOver(manifests: readonly RawObject[], sources: Sources): Promise<Groundwork> {
  const results = await Promise.all(manifests.filter(isSupporting).map((manifest) => afterApply(manifest, sources)));
  const written = results.map(({ object }) => object);
  const { tables } = sources.snapshot;
  const used = new Set(manifests.flatMap(({ metadata }) => metadata.namespace ?? []));
  const fresh = [...used].filter((name) => !tables.namespaces.get(name) && !sources.snapshot.lacks('Namespace'));
  const absent = fresh.filter(
    (name) => !written.some(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name),
  );
  const objects = [...fresh.flatMap(furnishingsOf), ...absent.map((name) => namespaceNamed(name)), ...written];

  // The binder sees new volumes and classes too, so claims that were waiting for them are bound as well.
  const opensStorage = written.some(({ kind }) => kind === 'PersistentVolume' || kind === 'StorageClass');
  const laid = sources.snapshot.with({ put: objects });
  const isWritten = new Set(written.map((object) => identityOf(refOf(object))));
  const unbound = [...used]
    .flatMap((namespace) => laid.tables.claims.by('namespace', namespace))
    .filter((claim: Claim) => (claim.status?.phase ?? 'Pending') === 'Pending')
    .filter((claim) => opensStorage || (isWritten.has(identityOf(refOf(claim))) && !claim.status));
  const settled: RawObject[] = [];
  for (const claim of unbound) settled.push(...claimOnCreation(claim, laid.with({ put: settled })));
  return {
    snapshot: laid.with({ put: settled }),
    lookup: lookupWith([...objects, ...settled], sources.lookup, new Set(fresh)),
    created: results.flatMap(({ object, isNew }) => {
      const asSettled = settled.find((each) => identityOf(refOf(each)) === identityOf(refOf(object)));
      return isNew && object.kind !== 'Secret' ? [asSettled ?? object] : [];
    }),
    absentNamespaces: new Set(absent),
  };
}
