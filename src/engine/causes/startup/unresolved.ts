import type { ClusterEvent } from '../../../model/event.js';
import type { ConfigMap } from '../../../model/raw.js';
import { keysOf, type Reference, referencedObject, referencesIn } from '../../facts/config-references.js';
import { statesOf } from '../../facts/kubelet/containers.js';
import { complaintsOf } from '../../facts/kubelet/faults.js';
import { reachedContainers } from '../../facts/kubelet/setup.js';
import type { CauseContext } from '../../pipeline/context.js';
import { namesOf } from './names.js';

export interface Unresolved {
  readonly reference: Reference;
  /** Set when the object exists, and lacks this key. */
  readonly key?: string;
  /** The kubelet's words; unset when it has not come this far, or its event has expired. */
  readonly message?: string;
  readonly events?: ClusterEvent[];
}

const MAX_CONFIG_MAPS = 12;

/** What is wrong with a reference to a ConfigMap now; `fallback` where that cannot be read. */
async function checkConfigMap({ lookup, namespace }: CauseContext, suspect: Unresolved, fallback: Unresolved[]) {
  const { reference, key: reported, events } = suspect;
  const read = await lookup.get<ConfigMap>(referencedObject(reference, namespace));
  if (read.status === 'unknown') return fallback;
  if (read.status === 'missing') return [reported ? { reference, events } : suspect];
  const absent = reference.keys.filter((key) => !keysOf(read.value).includes(key));
  return absent.map((key) => (key === reported ? suspect : { reference, key, events }));
}

async function recheck(context: CauseContext, complaint: Unresolved): Promise<Unresolved[]> {
  if (complaint.reference.kind === 'ConfigMap') return checkConfigMap(context, complaint, [complaint]);
  if (complaint.key) return [complaint];
  return (await namesOf(context, 'Secret'))?.includes(complaint.reference.name) ? [] : [complaint];
}

/** The kubelet's complaints that still hold; without any, the ConfigMaps that it will not find when it looks. */
export async function unresolvedReferences(context: CauseContext): Promise<Unresolved[]> {
  const { pod, stage } = context;
  const complaints = complaintsOf(context);
  const standing = (await Promise.all(complaints.map((complaint) => recheck(context, complaint)))).flat();
  if (standing.length > 0 || stage !== 'starting') return standing;
  const mounted = reachedContainers(pod);
  const started = statesOf(pod).some(({ status, role }) => role === 'container' && !status.state?.waiting);
  const needed = referencesIn(pod.spec).filter(
    ({ kind, volume }) =>
      kind === 'ConfigMap' && (volume ? !mounted && !volume.startsWith('kube-api-access-') : !started),
  );
  const names = [...new Set(needed.map(({ name }) => name))].slice(0, MAX_CONFIG_MAPS);
  const checked = needed.filter(({ name }) => names.includes(name));
  return (await Promise.all(checked.map((reference) => checkConfigMap(context, { reference }, [])))).flat();
}
