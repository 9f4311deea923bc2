import { labelOf } from '../../model/labels.js';
import { found } from '../../model/lookup.js';
import type { ConfigMap, RawObject, RawPod } from '../../model/raw.js';
import { namespaceOf, type ObjectRef } from '../../model/reference.js';
import { kinded, list, plain, say, type Text } from '../../model/text.js';
import { ENFORCED_LEVEL_LABEL, podSecurityBreaches } from '../admission/pod-security.js';
import { type Reference, referencedObject, referencesIn } from '../facts/config-references.js';
import type { Sources } from '../pipeline/context.js';
import { type Doubt, doubtsOver } from './participant.js';

/** One kind of pod that the change may have created. */
export interface NewPod {
  readonly specimen: RawPod;
  /** A live pod of the same workload. */
  readonly precedent?: RawPod;
  /** Its template is new, as opposed to one from which pods have been made before. */
  readonly isWritten: boolean;
}

/** `report` is what Kubernetes would say, for the causes that go by its words. */
export interface PodObstacle {
  readonly words: Text;
  readonly report?: string;
}

/** What would stop a pod wherever it is placed, quotas and limits apart. */
export interface Obstacles {
  readonly refusal?: PodObstacle;
  readonly unresolved?: PodObstacle & { readonly reference: Reference };
  readonly doubts: readonly Doubt[];
}

/** The control plane writes this one into every namespace. */
const ROOT_CERTIFICATE = /^(kube-root-ca|openshift-service-ca)\.crt$/;

async function refusalOf(
  pod: RawPod,
  { snapshot, lookup }: Sources,
  doubts: Doubt[],
): Promise<PodObstacle | undefined> {
  const { serviceAccount, serviceAccountName = serviceAccount, priorityClassName, runtimeClassName } = pod.spec;
  const namespace = namespaceOf(pod);
  const absent = (ref: ObjectRef) => ({ words: say`${kinded(ref)} does not exist` });
  const named = [
    {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      namespace,
      name: serviceAccountName === 'default' ? '' : serviceAccountName,
    },
    { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', name: runtimeClassName },
  ].filter((ref): ref is typeof ref & { name: string } => Boolean(ref.name));
  for (const ref of named) {
    const read = await lookup.get(ref);
    if (read.status === 'missing') return absent(ref);
    doubts.push(...doubtsOver(read, `Its ${ref.kind}`));
  }
  if (
    priorityClassName &&
    !priorityClassName.startsWith('system-') &&
    !snapshot.tables.priorityClasses.get(priorityClassName)
  ) {
    if (!snapshot.lacks('PriorityClass'))
      return absent({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', name: priorityClassName });
    doubts.push({ reason: say`Its PriorityClass could not be read.`, about: 'both' });
  }
  const level = labelOf(snapshot.tables.namespaces.get(namespace)?.labels, ENFORCED_LEVEL_LABEL);
  const breaches = podSecurityBreaches(pod, level);
  if (!level || breaches.length === 0) return undefined;
  return {
    words: say`it breaks the Pod Security level ${level} (${list(breaches)})`,
    report: `violates PodSecurity "${level}:latest": ${breaches.map((check) => `${check} (in the pod's spec)`).join(', ')}`,
  };
}

function keysIn(object: RawObject): string[] {
  const { data, binaryData, stringData } = object as ConfigMap & { stringData?: object };
  return Object.keys({ ...data, ...binaryData, ...stringData });
}

/** Of a Secret only the name is read, unless it is among the release's own. */
async function lackOf(
  reference: Reference,
  namespace: string,
  lookup: Sources['lookup'],
  release: readonly RawObject[],
) {
  const ref = referencedObject(reference, namespace);
  const own = release.find(
    ({ kind, metadata }) =>
      kind === 'Secret' && kind === ref.kind && metadata.name === ref.name && metadata.namespace === namespace,
  );
  const read =
    ref.kind === 'Secret' && !own
      ? await lookup.list({ apiVersion: 'v1', kind: 'Secret', namespace, metadataOnly: true })
      : await lookup.get(ref);
  if (read.status === 'unknown') return { doubts: doubtsOver(read, `The ${ref.kind}s that it needs`) };
  const object = [found<RawObject | RawObject[]>(read) ?? []].flat().find(({ metadata }) => metadata.name === ref.name);
  const kind = ref.kind.toLowerCase();
  if (!object)
    return { lack: { words: say`${kinded(ref)} does not exist`, report: `${kind} "${ref.name}" not found` } };
  const key = ref.kind === 'Secret' && !own ? undefined : reference.keys.find((each) => !keysIn(object).includes(each));
  if (key === undefined) return {};
  const report = reference.volume
    ? `references non-existent ${ref.kind === 'Secret' ? kind : 'config'} key: ${key}`
    : `couldn't find key ${key} in ${ref.kind} ${namespace}/${ref.name}`;
  return { lack: { words: say`${kinded(ref)} has no key ${key}`, report } };
}

/** `mayWrite` says that the release has a Job or a custom resource, which may make what is missing. */
export async function obstaclesTo(
  { specimen, precedent }: NewPod,
  sources: Sources,
  release: { readonly manifests: readonly RawObject[]; readonly mayWrite: boolean },
): Promise<Obstacles> {
  const doubts: Doubt[] = [];
  const refusal = await refusalOf(specimen, sources, doubts);
  const inUse = precedent?.status?.phase === 'Running' ? referencesIn(precedent.spec) : [];
  const references = referencesIn(specimen.spec).filter(({ name }) => !ROOT_CERTIFICATE.test(name));
  const results = await Promise.all(
    references.map(async (reference) => ({
      reference,
      ...(await lackOf(reference, namespaceOf(specimen), sources.lookup, release.manifests)),
    })),
  );
  let unresolved: Obstacles['unresolved'];
  for (const { reference, lack, doubts: unread = [] } of results) {
    if (!inUse.some(({ kind, name }) => kind === reference.kind && name === reference.name)) doubts.push(...unread);
    if (lack && release.mayWrite && lack.report.endsWith('not found')) {
      const reason = say`${lack.words}; it cannot start unless a Job or an operator of the release creates that ${plain(reference.kind)}.`;
      doubts.push({ reason, about: 'fits' });
    } else unresolved ??= lack && { ...lack, reference };
  }
  return { refusal, unresolved, doubts };
}
