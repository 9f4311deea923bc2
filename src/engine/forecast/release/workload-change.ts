import type { V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import { concernsPlacement, differences, valueAt } from '../../../model/difference.js';
import { selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { LabelSelector, RawObject, Stored } from '../../../model/raw.js';
import { namespaceOf, refOf } from '../../../model/reference.js';
import { kinded, list, say, type Text } from '../../../model/text.js';
import { templateIn } from '../../fixes/plan.js';
import type { Sources } from '../../pipeline/context.js';
import { type Doubt, doubtsOver } from '../participant.js';
import { asCreated } from './lay-over.js';
import { hookPhaseOf } from './manifests.js';
import { applied } from './merge.js';
import { storedDifferences, storedForm } from './stored-form.js';

/** What applying one manifest does to a workload or a bare pod. */
export interface AppliedManifest {
  readonly live: RawObject | undefined;
  readonly after: RawObject;
  readonly changesTemplate: boolean;
  readonly rejection: Text | undefined;
  readonly doubts: Doubt[];
  readonly notes: Text[];
}

type Scalable = RawObject & { spec: { replicas?: number; [field: string]: unknown } };

const IMMUTABLE: Readonly<Record<string, readonly string[]>> = {
  Deployment: ['selector'],
  ReplicaSet: ['selector'],
  DaemonSet: ['selector'],
  StatefulSet: ['selector', 'serviceName', 'podManagementPolicy'],
  Job: ['template'],
};

function rejectionOf(live: RawObject, after: RawObject): Text | undefined {
  const claims = (set: RawObject) =>
    (valueAt(set, ['spec', 'volumeClaimTemplates']) as Scalable[] | undefined)?.map(({ spec }) => spec);
  const field = (object: RawObject, name: string) =>
    valueAt(object, ['spec', name]) ?? (name === 'podManagementPolicy' ? 'OrderedReady' : undefined);
  const differs = (a: unknown, b: unknown) => storedDifferences(a, b).paths.length > 0;
  // A suspended Job's placement can still be changed.
  const names = valueAt(live, ['spec', 'suspend']) ? [] : (IMMUTABLE[live.kind] ?? []);
  const changed = [
    ...names.filter((name) => differs(field(live, name), field(after, name))),
    ...(differs(claims(live), claims(after)) ? ['volumeClaimTemplates'] : []),
    ...(live.kind === 'Pod' ? storedDifferences(live, after).paths : [])
      .filter((path) => concernsPlacement(path) && path[1] !== 'tolerations')
      .map((path) => String(path[1])),
  ];
  return changed[0] === undefined
    ? undefined
    : say`The API server would refuse the manifest: ${`spec.${changed[0]}`} of an existing ${kinded(live)} cannot be changed.`;
}

function invalidity(after: RawObject): Text | undefined {
  if (!/(^|\/)v1$/.test(after.apiVersion)) return say`The API server no longer serves ${after.apiVersion}.`;
  const selector = valueAt(after, ['spec', 'selector']) as LabelSelector | undefined;
  return after.apiVersion === 'apps/v1' && !selects(selector, templateIn(after)?.metadata?.labels)
    ? say`The API server would refuse the manifest: its ${'selector'} does not match the labels of its template.`
    : undefined;
}

/** Such a field is easily thought to be gone. */
function keptFields(manifest: RawObject, after: RawObject): Text[] {
  const kept = differences(storedForm(templateIn(manifest)), storedForm(templateIn(after)))
    .filter(({ path, before }) => before === undefined && concernsPlacement(path))
    .map(({ path }) => path.slice(1).join('.'));
  return kept.length > 0 && after.kind !== 'Pod'
    ? [say`${'kubectl apply'} keeps ${list(kept, 3)} of the live template, which the manifest leaves out.`]
    : [];
}

/** Gives the workload the replicas that an autoscaler would, in place. */
async function scale(after: Scalable, live: Scalable | undefined, { lookup }: Sources) {
  const query = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', namespace: namespaceOf(after) };
  const read = await lookup.list<Stored<V2HorizontalPodAutoscaler>>(query);
  const [written, now] = [after.spec.replicas ?? 1, live?.spec.replicas];
  const owner = found(read)?.find(
    ({ spec }) => spec?.scaleTargetRef?.kind === after.kind && spec.scaleTargetRef.name === after.metadata.name,
  );
  // An autoscaler leaves a workload alone while that has no replicas.
  const from = now || written;
  if (!owner?.spec || from === 0) {
    const doubts =
      now === undefined || now === written
        ? []
        : doubtsOver(read, 'Whether an autoscaler owns its replica count', 'both');
    after.spec.replicas = written;
    return { doubts, notes: [] };
  }
  const { minReplicas = 1, maxReplicas = from } = owner.spec;
  after.spec.replicas = Math.min(Math.max(from, minReplicas), maxReplicas);
  return {
    doubts: [],
    notes: [say`${kinded(owner)} owns the replica count, which is taken to be ${after.spec.replicas}.`],
  };
}

/** Most releases' API servers drop this field, as the live object then shows. */
function dropGatedFields(after: RawObject, live: RawObject | undefined): void {
  const path = ['spec', 'updateStrategy', 'rollingUpdate'];
  const rollingUpdate =
    after.kind === 'StatefulSet' ? (valueAt(after, path) as { maxUnavailable?: unknown }) : undefined;
  if (rollingUpdate && valueAt(live, [...path, 'maxUnavailable']) === undefined) delete rollingUpdate.maxUnavailable;
}

export async function applyManifest(manifest: RawObject, sources: Sources): Promise<AppliedManifest> {
  // The tool that runs a hook deletes the one that ran before.
  const isRerun = hookPhaseOf(manifest) !== undefined && /^(Job|Pod)$/.test(manifest.kind);
  const read = isRerun ? ({ status: 'missing' } as const) : await sources.lookup.get(refOf(manifest));
  const live = found(read);
  const after = structuredClone(live ? applied(manifest, live) : asCreated(manifest, sources.now));
  dropGatedFields(after, live);
  const isScalable = /^(Deployment|StatefulSet|ReplicaSet)$/.test(after.kind);
  const scaled = isScalable ? await scale(after as Scalable, live as Scalable | undefined, sources) : undefined;
  const { paths, hidden } = storedDifferences(live && templateIn(live), templateIn(after));
  const doubts = [...doubtsOver(read, 'The live object', 'both'), ...(scaled?.doubts ?? [])];
  if (hidden && paths.length === 0) {
    const reason = say`The snapshot hides some of the template's values, so it may be unchanged, and start no rollout.`;
    doubts.push({ reason, about: 'stuck' });
  }
  if (valueAt(after, ['spec', 'paused']) && (!live || paths.length > 0))
    doubts.push({ reason: say`It is paused: the forecast is for when it is resumed.`, about: 'both' });
  return {
    live,
    after,
    changesTemplate: paths.length > 0 || hidden,
    rejection: (live && rejectionOf(live, after)) ?? invalidity(after),
    doubts,
    notes: [...(scaled?.notes ?? []), ...keptFields(manifest, after)],
  };
}
