import { same } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { isActive, isPending, type Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { familyOf } from '../facts/owners/family.js';
import { editOf, type Plan } from '../fixes/plan.js';
import type { CauseContext } from '../pipeline/context.js';

/** Beyond this many, an owner's stuck pods are taken to be like the first. */
const MAX_READS = 12;

/** The pod as admission would make it once the plan has changed what admission draws on. */
export function asAdmitted(pod: RawPod, plan: Plan): RawPod {
  if (!plan.proposals.some(({ admits }) => admits)) return pod;
  const copy = structuredClone(pod);
  for (const { admits } of plan.proposals) admits?.(copy);
  return copy;
}

/** A pod without a built-in controller, with its owner's other unscheduled pods of the same size, as a plan leaves them. */
export async function barePodsAfter(
  before: RawPod,
  plan: Plan,
  context: CauseContext,
): Promise<{ pods: Pod[]; successors: [RawPod, ...RawPod[]] }> {
  const { snapshot, lookup, subject } = context;
  const edited = (editOf(plan, refOf(before))?.after ?? before) as RawPod;
  const record = snapshot.pod(before.metadata.namespace ?? '', before.metadata.name);
  if (identityOf(refOf(before)) !== identityOf(subject)) return { pods: record ? [record] : [], successors: [edited] };

  const after = asAdmitted(edited, plan);
  const family = (await familyOf(context)).pods.filter((pod) => isActive(pod) && pod.name !== before.metadata.name);
  const twins = family.filter(
    (pod) => isPending(pod) && !pod.nodeName && same(pod.footprint.requests, record?.footprint.requests),
  );
  const edits = plan.proposals
    .flatMap(({ changes }) => changes)
    .flatMap((change) => (change.type === 'template' ? change : []));
  const successors = twins.map(async (twin, index) => {
    const own = index < MAX_READS ? structuredClone(found(await lookup.get<RawPod>(podRef(twin)))) : undefined;
    if (!own) return { ...after, metadata: { ...after.metadata, name: twin.name, labels: twin.labels } };
    for (const { edit, of } of edits) if (!of) edit(own);
    return asAdmitted(own, plan);
  });
  return { pods: [...(record ? [record] : []), ...family], successors: [after, ...(await Promise.all(successors))] };
}
