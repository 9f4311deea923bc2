import type { V1ValidatingAdmissionPolicy, V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import { same } from '../../model/difference.js';
import { labelOf, selects } from '../../model/labels.js';
import { found } from '../../model/lookup.js';
import { claimsOf } from '../../model/pod.js';
import { DEFAULT_SCHEDULER } from '../../model/pod-rules.js';
import type { CsiNode } from '../../model/raw.js';
import { type LabelSelector, type RawPod, type Stored, timeOf } from '../../model/raw.js';
import { namespaceOf, type ObjectRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { kinded, named, say } from '../../model/text.js';
import { findCsiWorkloads } from '../facts/addons/csi-workloads.js';
import { schedulerNameOf } from '../facts/scheduling.js';
import { namespaceLabelsOf } from '../filters/affinity-terms.js';
import { canProvision, classOf, isBound, SELECTED_NODE_ANNOTATION } from '../filters/claims.js';
import { driverOfProvisioner } from '../filters/in-tree.js';
import { prepareFilters } from '../filters/index.js';
import type { Sources } from '../pipeline/context.js';
import { gapsBearingOn } from '../pipeline/gaps.js';
import { isMadeUp } from '../simulation/sandbox-storage.js';
import type { NewPod } from './obstacles.js';
import { type Doubt, doubtsOver, isUnread } from './participant.js';
import { isNewInRelease } from './release/lay-over.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
/** These add credentials or a readiness gate, and leave placement alone. */
const HARMLESS_WEBHOOKS = /pod-identity|iam-for-pods|workload-identity|\.elbv2\.k8s\.aws$/;

interface Match {
  readonly rules?: readonly { resources?: string[]; operations?: string[] }[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
}

function admits(
  { rules = [], namespaceSelector = {}, objectSelector = {} }: Match,
  resource: string,
  pod: RawPod,
  snapshot: Snapshot,
) {
  const covers = ({ resources = [], operations = [] }: (typeof rules)[number]) =>
    resources.some((name) => [resource, '*', '*/*', `${resource}/*`].includes(name)) &&
    operations.some((name) => name === '*' || name === 'CREATE' || (name === 'UPDATE' && resource !== 'pods'));
  return (
    rules.some(covers) &&
    selects(namespaceSelector, namespaceLabelsOf(namespaceOf(pod), snapshot)) &&
    (resource !== 'pods' || selects(objectSelector, pod.metadata.labels))
  );
}

/** A live pod shows what a mutating webhook does, if it went through that webhook and asked it for the same. */
function isForetold({ specimen, precedent }: NewPod, match: Match, since: number): boolean {
  if (!precedent || (timeOf(precedent.metadata.creationTimestamp) ?? 0) < since) return false;
  const switches = ({ metadata }: RawPod) =>
    Object.entries({ ...metadata.labels, ...metadata.annotations }).filter(([key]) =>
      /inject|sidecar|proxy/i.test(key),
    );
  const isKept = ([key, value]: [string, string]) => switches(precedent).some((old) => same(old, [key, value]));
  return selects(match.objectSelector ?? {}, precedent.metadata.labels) && switches(specimen).every(isKept);
}

export async function admissionDoubts(
  pod: NewPod,
  workload: ObjectRef,
  { snapshot, lookup }: Sources,
): Promise<Doubt[]> {
  type Configuration = Stored<V1ValidatingWebhookConfiguration>;
  const [mutating, validating, policies] = await Promise.all([
    lookup.list<Configuration>({ apiVersion: ADMISSION, kind: 'MutatingWebhookConfiguration' }),
    lookup.list<Configuration>({ apiVersion: ADMISSION, kind: 'ValidatingWebhookConfiguration' }),
    pod.isWritten
      ? lookup.list<Stored<V1ValidatingAdmissionPolicy>>({ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy' })
      : undefined,
  ]);
  const resources = ['pods', ...(pod.isWritten ? [`${workload.kind.toLowerCase()}s`] : [])];
  const applies = (match: Match, among = resources) =>
    among.some((resource) => admits(match, resource, pod.specimen, snapshot));
  const webhooksIn = (configurations: Configuration[] = []) =>
    // One that the release itself creates is not being served yet.
    configurations
      .filter((configuration) => !isNewInRelease(configuration))
      .flatMap(({ metadata, webhooks = [] }) =>
        webhooks
          .filter((webhook) => applies(webhook) && !HARMLESS_WEBHOOKS.test(webhook.name))
          .map((webhook) => ({ webhook, since: timeOf(metadata.creationTimestamp) ?? 0 })),
      );
  const changing = webhooksIn(found(mutating)).filter(({ webhook, since }) => !isForetold(pod, webhook, since));
  const refusing = pod.isWritten ? webhooksIn(found(validating)) : [];
  const rules = ((policies && found(policies)) ?? []).filter(({ spec }) =>
    applies(
      { ...spec?.matchConstraints, rules: spec?.matchConstraints?.resourceRules },
      spec?.matchConditions ? ['pods'] : resources,
    ),
  );
  return [
    ...(pod.precedent ? [] : doubtsOver(mutating, 'The webhooks that change pods')),
    ...changing.map(
      ({ webhook }): Doubt => ({ reason: say`Webhook ${webhook.name} may change its pods.`, about: 'both' }),
    ),
    ...refusing.map(({ webhook }): Doubt => ({ reason: say`Webhook ${webhook.name} may refuse it.`, about: 'fits' })),
    ...rules.map((policy): Doubt => ({ reason: say`${kinded(policy)} may refuse it.`, about: 'fits' })),
  ];
}

export function schedulingDoubts(pod: RawPod, snapshot: Snapshot): Doubt[] {
  const doubts: Doubt[] = [];
  const scheduler = schedulerNameOf(pod);
  const [gate] = pod.spec.schedulingGates ?? [];
  const both = (reason: Doubt['reason']) => doubts.push({ reason, about: 'both' });
  if (scheduler !== DEFAULT_SCHEDULER) both(say`The scheduler ${scheduler} is not modelled.`);
  if (gate) both(say`The scheduling gate ${gate.name} holds its pods until something lifts it.`);
  const hasNoMachines = snapshot.gaps.length > 0 && snapshot.nodes.every(({ uid }) => uid.startsWith('unsaved:'));
  for (const gap of snapshot.gaps.length > 0 ? gapsBearingOn(pod, snapshot) : []) {
    if (gap.problem === 'stale') both(say`The view of the cluster is out of date.`);
    else if (gap.kind === 'Node') both(say`Not every node could be seen.`);
    else if (gap.kind === 'Pod' && (isUnread(gap) || !hasNoMachines))
      doubts.push({ reason: say`Not every pod could be seen, so nodes may be fuller than they look.`, about: 'fits' });
  }
  return doubts;
}

async function isServed(driver: string, storageClass: string, sources: Sources): Promise<boolean> {
  const { csiDrivers, csiNodes, volumes } = sources.snapshot.tables;
  const madeBy = (annotations?: Record<string, string>) => labelOf(annotations, 'pv.kubernetes.io/provisioned-by');
  return (
    csiDrivers.get(driver) !== undefined ||
    csiNodes.all().some(({ spec }) => spec.drivers?.some(({ name }) => name === driver)) ||
    volumes
      .by('class', storageClass)
      .some(({ metadata, spec }) => (madeBy(metadata.annotations) ?? spec?.csi?.driver) === driver) ||
    (await findCsiWorkloads(sources, driver)).controllers.some(({ workload }) => workload.ready > 0)
  );
}

/** About a pod that the simulation created, in the cluster as that left it. */
export async function storageDoubts(pod: RawPod, after: Snapshot, sources: Sources): Promise<Doubt[]> {
  const claims = claimsOf(pod).flatMap(({ name }) => after.claim(namespaceOf(pod), name) ?? []);
  const hasRules = claimsOf(pod).length > 0 || pod.spec.resourceClaims || after.gaps.length > 0;
  const doubts = (hasRules ? prepareFilters(pod, after).notEvaluated : []).map(
    (text): Doubt => ({ reason: say`Not evaluated: ${text}`, about: 'fits' }),
  );
  for (const claim of claims) {
    const storageClass = classOf(claim, after);
    const volume = after.tables.volumes.get(claim.spec?.volumeName ?? '');
    const isPinned = !isBound(claim) && labelOf(claim.metadata.annotations, SELECTED_NODE_ANNOTATION) !== undefined;
    if (!storageClass || !canProvision(storageClass) || !(isPinned || (volume && isMadeUp(volume)))) continue;
    const driver = driverOfProvisioner(storageClass.provisioner);
    const hasZones = ({ spec }: CsiNode) =>
      spec.drivers?.some(({ name, topologyKeys }) => name === driver && topologyKeys?.length);
    const isZonal = storageClass.allowedTopologies?.length || after.tables.csiNodes.all().some(hasZones);
    if (!(await isServed(driver, storageClass.metadata.name, sources)))
      doubts.push({
        reason: say`Nothing shows that ${driver} runs, which is to provision claim ${named(claim)}.`,
        about: 'fits',
      });
    else if (isZonal && storageClass.volumeBindingMode !== 'WaitForFirstConsumer')
      doubts.push({
        reason: say`${kinded(storageClass)} provisions before a node is chosen, in a zone that cannot be foreseen.`,
        about: 'fits',
      });
    if (
      isPinned &&
      after.podsUsingClaim(namespaceOf(pod), claim.metadata.name).some(({ name }) => name !== pod.metadata.name)
    )
      doubts.push({
        reason: say`Which nodes can reach the new volume of claim ${named(claim)} is up to its provisioner.`,
        about: 'stuck',
      });
  }
  return doubts;
}
