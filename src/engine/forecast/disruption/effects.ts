import type { V1Service } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import { HOSTNAME_LABEL } from '../../../model/node.js';
import type { Pod } from '../../../model/pod.js';
import type { RawJob, RawPod, Stored } from '../../../model/raw.js';
import { namespaceOf, type ObjectRef, refOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { say, type Text } from '../../../model/text.js';
import { reachOfVolume } from '../../filters/volume-topology.js';
import type { Sources } from '../../pipeline/context.js';
import type { ServiceOutage } from '../forecast.js';

const DEFAULT_BACKOFF_LIMIT = 6;

/** The names of the pod's volumes whose data is on its node. */
export function localVolumesOf(pod: RawPod, snapshot: Snapshot): string[] {
  const isLocal = (claimName: string) => {
    const volume = snapshot.tables.volumes.get(snapshot.claim(namespaceOf(pod), claimName)?.spec?.volumeName ?? '');
    const isOnOneNode =
      volume && reachOfVolume(volume).some((terms) => terms.some(({ key }) => key === HOSTNAME_LABEL));
    return isOnOneNode || volume?.spec?.local || volume?.spec?.hostPath;
  };
  return (pod.spec.volumes ?? [])
    .filter(
      ({ emptyDir, hostPath, persistentVolumeClaim: claim }) =>
        emptyDir || hostPath || (claim && isLocal(claim.claimName)),
    )
    .map(({ name }) => name);
}

/** Each pod that a Job loses counts as a failure, unless its policy says otherwise. */
export async function jobFailure(ref: ObjectRef, lost: number, { lookup }: Sources): Promise<Text | undefined> {
  const { spec, status } = (ref.kind === 'Job' && lost > 0 && found(await lookup.get<RawJob>(ref))) || {};
  if (!spec || spec.podFailurePolicy || spec.backoffLimitPerIndex !== undefined) return undefined;
  const { backoffLimit = DEFAULT_BACKOFF_LIMIT } = spec;
  return (status?.failed ?? 0) + lost > backoffLimit
    ? say`The Job would fail: each pod that it loses counts against its ${'backoffLimit'} of ${backoffLimit}.`
    : undefined;
}

/** The model deletes lost nodes at once, as a cloud does within minutes. Until then things are worse. */
export const LOST_NODES_NOTE = say`Lost nodes are taken to be deleted. While their Node objects remain, StatefulSets' pods are not replaced, and topology spread still counts their zones.`;

/** `isCutOff` says whether a pod goes without anything that keeps its peers serving meanwhile. */
export async function serviceOutages(
  namespaces: readonly string[],
  isCutOff: (pod: Pod) => boolean,
  { snapshot: before, lookup, giveWay }: Sources,
  after: Snapshot,
): Promise<ServiceOutage[]> {
  const lists = namespaces.map((namespace) =>
    lookup.list<Stored<V1Service>>({ apiVersion: 'v1', kind: 'Service', namespace }),
  );
  const outages: ServiceOutage[] = [];
  for (const service of (await Promise.all(lists)).flatMap((read) => found(read) ?? [])) {
    const matchLabels = service.spec?.selector ?? {};
    if (Object.keys(matchLabels).length === 0) continue;
    await giveWay?.();
    const serving = (snapshot: Snapshot) =>
      snapshot.podsMatching(namespaceOf(service), { matchLabels }).filter((pod) => pod.ready && !pod.terminating);
    const pods = serving(before);
    if (pods.length > 0 && pods.every(isCutOff))
      outages.push({ service: refOf(service), recovers: serving(after).length > 0 });
  }
  return outages.sort((a, b) => Number(a.recovers) - Number(b.recovers));
}
