import { claimsOf } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { isExtendedResource, requestsOf } from '../../model/requests.js';
import type { Gap, Snapshot } from '../../model/snapshot.js';
import { inert, list, plain, say, type Text, within } from '../../model/text.js';
import { DRA_EXTENDED_RESOURCES_SINCE, servedRequestsOf } from '../filters/extended-resources.js';

const STORAGE_KINDS = /^(PersistentVolume|StorageClass|CSI|VolumeAttachment)/;
const OWNER_KINDS = /^(Deployment|ReplicaSet|StatefulSet|Job|CronJob)$/;
const DEVICE_KINDS = /^(Resource(Claim|Slice)|Device(Class|TaintRule))/;

/** The snapshot's gaps, less those in kinds that cannot bear on this pod. */
export function gapsBearingOn(pod: RawPod, snapshot: Snapshot): Gap[] {
  const hasClaims = claimsOf(pod).length > 0;
  const { reported, minor } = snapshot.version;
  const classMayServe =
    Boolean(reported) && minor >= DRA_EXTENDED_RESOURCES_SINCE && Object.keys(requestsOf(pod)).some(isExtendedResource);
  const hasDevices = Boolean(pod.spec.resourceClaims?.length) || servedRequestsOf(pod, snapshot).length > 0;
  const owner = pod.metadata.ownerReferences?.[0]?.kind;
  // Saved files lack most kinds, and other pods' owners or an unused class change no verdict.
  const isIdle = ({ kind, problem }: Gap) =>
    problem === 'not-saved' &&
    (kind === 'PriorityClass'
      ? !pod.spec.priorityClassName
      : OWNER_KINDS.test(kind) && kind !== owner && !(kind === 'Deployment' && owner === 'ReplicaSet'));
  return snapshot.gaps
    .filter((gap) => !isIdle(gap))
    .filter(
      ({ kind, problem }) =>
        problem === 'stale' ||
        (classMayServe && kind === 'DeviceClass') ||
        ((hasClaims || !STORAGE_KINDS.test(kind)) && (hasDevices || !DEVICE_KINDS.test(kind))),
    );
}

const PROBLEMS: Record<Gap['problem'], string> = {
  forbidden: 'not permitted to read',
  stale: 'out of date',
  unparsable: 'malformed',
  unavailable: 'could not be read',
  'not-saved': 'not in the saved files',
};

/** One line for each problem, however many kinds it affects. */
export function describeGaps(gaps: readonly Gap[]): Text[] {
  const groups = new Map<string, Gap[]>();
  for (const gap of gaps) {
    const key = JSON.stringify([gap.problem, gap.namespace, gap.detail]);
    groups.set(key, [...(groups.get(key) ?? []), gap]);
  }
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const kinds = [...new Set(group.flatMap(({ kind, name }) => (name ? [] : inert(kind))))].map(plain);
    const objects = new Map(
      group.flatMap(({ kind, name }) => (name ? [[`${kind}/${name}`, say`${plain(inert(kind))} ${name}`]] : [])),
    );
    const subjects = [...(kinds.length > 0 ? [say`${list(kinds, 8)} objects`] : []), ...objects.values()];
    const place = first.namespace ? say` in ${first.namespace}` : plain('');
    const detail = plain(first.detail ? ` (${inert(first.detail)})` : '');
    return within(first.namespace, say`${list(subjects, 6)}${place}: ${plain(PROBLEMS[first.problem])}${detail}.`);
  });
}
