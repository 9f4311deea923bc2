import { isDeepStrictEqual } from 'node:util';
import { covers, type Scope } from '../../access/scope.js';
import { defineCollection } from '../../state/collection.js';
import { Episode } from '../core/episode.js';
import { couldHaveMade } from '../core/pod-names.js';
import type { Services, WorkerServices } from '../core/services.js';

export const KEPT_MS = 30 * 86_400_000;
/** Per cluster. Beyond it, the oldest go. */
export const MOST_KEPT = 5000;
const MOST_PODS = 20;
/** An episode that goes on is written again this often, which keeps it among the recent ones. */
export const REWRITE_EVERY_MS = 3_600_000;
/** How many episodes with a likely name are read to find a pod's. */
const MOST_CANDIDATES = 50;

/** An id is `Kind/namespace/name@since`, so the store's index of ids by age tells which records a question needs. */
const EPISODES = defineCollection({ name: 'history', version: 1, schema: Episode, ttlMs: KEPT_MS });

function partsOf(id: string) {
  const [kind = '', namespace = '', ...rest] = id.slice(0, id.lastIndexOf('@')).split('/');
  return { kind, namespace, name: rest.join('/') };
}

/** Adds what is now known of an episode. It writes only if that is news. */
export async function noteEpisode({ records, cluster }: WorkerServices, noted: Episode): Promise<void> {
  const episodes = records.of(EPISODES, cluster.name);
  let isNew = false;
  await episodes.update(`${noted.key}@${noted.since}`, (known) => {
    isNew = !known;
    const pods = [...new Set([...(known?.pods ?? []), ...noted.pods])].slice(0, MOST_PODS);
    const most = Math.max(noted.most, known?.most ?? 0);
    const merged = { ...noted, pods, most, cause: noted.cause ?? known?.cause };
    const isRecent = known && (known.ended || noted.seenAt - known.seenAt < REWRITE_EVERY_MS);
    const isSame =
      isRecent && isDeepStrictEqual(JSON.parse(JSON.stringify({ ...merged, seenAt: known.seenAt })), known);
    return isSame ? known : merged;
  });
  if (isNew) await episodes.keepNewest(MOST_KEPT);
}

/** The episodes that were written within a time, in namespaces that may be seen; the latest first. */
export function recentEpisodes({ records }: Services, cluster: string, scope: Scope, withinMs: number, most: number) {
  return records.of(EPISODES, cluster).recent({ withinMs, most, where: (id) => covers(scope, partsOf(id).namespace) });
}

/** The latest episode of a pod or workload, by its name. One that lists the pod comes before one that may have had it. */
export async function findEpisode(
  { records, cluster }: WorkerServices,
  wanted: { namespace?: string; name: string },
  scope: Scope,
) {
  const where = (id: string) => {
    const { kind, namespace, name } = partsOf(id);
    // Jobs that are grouped by a label have names that say nothing of it.
    const isLikely = kind === 'Jobs' || wanted.name.startsWith(name.slice(0, 50));
    return isLikely && namespace === (wanted.namespace ?? namespace) && covers(scope, namespace);
  };
  const candidates = await records
    .of(EPISODES, cluster.name)
    .recent({ withinMs: KEPT_MS, most: MOST_CANDIDATES, where });
  return (
    candidates.find(({ pods, target }) => pods.includes(wanted.name) || target.name === wanted.name) ??
    candidates.find(({ target }) => couldHaveMade(target, wanted.name))
  );
}
