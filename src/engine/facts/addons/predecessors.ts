import type { ClusterEvent } from '../../../model/event.js';
import { found } from '../../../model/lookup.js';
import type { CauseContext } from '../../pipeline/context.js';

const RANDOM_SUFFIX = '[a-z0-9]{5}';

function namePattern({ workload, record }: CauseContext): RegExp {
  const escaped = (name: string) => name.replaceAll('.', '\\.');
  if (!workload || workload.kind === 'StatefulSet') return new RegExp(`^${escaped(record.name)}$`);
  const hasRevisions = workload.kind === 'Deployment' || workload.kind === 'CronJob';
  // A Deployment's revision hash has no vowels, which tells `api-<hash>` from `api-worker`.
  const revision = hasRevisions ? '-[b-df-hj-np-tv-z0-9]+' : '';
  return new RegExp(`^${escaped(workload.name)}${revision}-${RANDOM_SUFFIX}$`);
}

/** The events of the pods that held this one's place, newest first. A replacement carries no trace of them itself. */
export async function predecessorEvents(context: CauseContext): Promise<ClusterEvent[]> {
  const { lookup, namespace, pod, record } = context;
  const pattern = namePattern(context);
  const { generateName } = pod.metadata;
  const isSibling = (name: string) =>
    record.owner?.kind !== 'StatefulSet' &&
    generateName !== undefined &&
    name.slice(0, -5) === generateName.slice(0, 58);
  const events = found(await lookup.events({ namespace, kind: 'Pod' })) ?? [];
  return events.filter(({ about: { name } }) => name === record.name || pattern.test(name) || isSibling(name));
}
