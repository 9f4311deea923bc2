import type { Lookup } from '../../../model/lookup.js';
import { isFinished, type Pod } from '../../../model/pod.js';
import type { RawObject } from '../../../model/raw.js';
import { identityOf, namespaceOf, type ObjectRef, refOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { kinded, list, say, type Text } from '../../../model/text.js';
import type { Sources } from '../../pipeline/context.js';
import { lookupWith } from '../overlay-lookup.js';
import { layOver } from './lay-over.js';
import { hasOperatorPods, hookPhaseOf, isCustomResource, isPodMaker } from './manifests.js';
import { type ReleasedWorkload, releasedWorkload } from './released-workload.js';
import { applyManifest } from './workload-change.js';

/** A release laid over a cluster, before any controller has reacted. */
export interface AppliedRelease {
  readonly snapshot: Snapshot;
  readonly lookup: Lookup;
  readonly manifests: readonly RawObject[];
  readonly workloads: readonly ReleasedWorkload[];
  /** The bare pods in it that exist already, and stay as they are. */
  readonly untouchedPods: readonly Pod[];
  /** The resources in it for which an operator would make pods. */
  readonly operated: readonly RawObject[];
  /** What it creates that quotas count, pods apart. */
  readonly created: readonly RawObject[];
  /** It has a Job or a custom resource, which may create objects that it does not list. */
  readonly mayWrite: boolean;
  readonly notes: readonly Text[];
  readonly notChecked: readonly Text[];
}

const MAX_NAMED = 4;

const describe = (objects: readonly (RawObject | ObjectRef)[]) => list(objects.map(kinded), MAX_NAMED);

export async function readRelease(all: readonly RawObject[], sources: Sources): Promise<AppliedRelease> {
  // Of two manifests for one object, the later one counts.
  const distinct = [...new Map(all.map((each) => [`${each.apiVersion} ${identityOf(refOf(each))}`, each])).values()];
  const manifests = distinct.filter((manifest) => hookPhaseOf(manifest) !== 'never');
  const { absentNamespaces, created, ...groundwork } = await layOver(manifests, sources);
  const laid = { ...sources, ...groundwork };
  const changes = await Promise.all(manifests.filter(isPodMaker).map((manifest) => applyManifest(manifest, laid)));
  const untouchedPods: Pod[] = [];
  const written = changes.filter(({ live, rejection }) => {
    const pod =
      live?.kind === 'Pod' && !rejection ? laid.snapshot.pod(namespaceOf(live), live.metadata.name) : undefined;
    if (pod && !isFinished(pod)) untouchedPods.push(pod);
    return !pod;
  });
  const workloads = await Promise.all(written.map((change) => releasedWorkload(change, laid, sources)));
  for (const { ref, doubts } of workloads.filter(({ ref }) => absentNamespaces.has(ref.namespace ?? ''))) {
    const reason = say`Namespace ${ref.namespace ?? ''} does not exist, and the release does not create it.`;
    doubts.push({ reason, about: 'fits' });
  }
  const objects = workloads.flatMap((workload) => (workload.rejection ? [] : workload.objects));
  const skipped = distinct.filter((manifest) => isPodMaker(manifest) && !manifests.includes(manifest));
  const unknown = manifests.filter((manifest) => isCustomResource(manifest) && !hasOperatorPods(manifest));
  return {
    snapshot: laid.snapshot.with({ put: objects }),
    lookup: lookupWith(objects, laid.lookup),
    manifests,
    workloads,
    untouchedPods,
    operated: manifests.filter(hasOperatorPods),
    created: [...created, ...written.flatMap(({ live, after }) => (live || after.kind === 'Pod' ? [] : [after]))],
    mayWrite: manifests.some(
      (each) =>
        (each.kind === 'Job' && hookPhaseOf(each)) ||
        (isCustomResource(each) && /Secret|Certificate|Bundle/.test(each.kind)) ||
        hasOperatorPods(each),
    ),
    notes:
      skipped.length > 0
        ? [say`Left out, as hooks that an install or upgrade does not run: ${describe(skipped)}.`]
        : [],
    notChecked: unknown.length > 0 ? [say`What their operators do with ${describe(unknown)}.`] : [],
  };
}
