import { isEverything, type Scope } from '../../access/scope.js';
import { durationSetting } from '../../config/schema/values.js';
import type { Message } from '../../slack/blocks.js';
import { Refusal } from '../core/refusal.js';
import type { Features, Services } from '../core/services.js';
import { endOf, goneMessage, historyMessage, pastSentence } from './messages.js';
import { findEpisode, KEPT_MS, REWRITE_EVERY_MS, recentEpisodes } from './record.js';

const DEFAULT_PERIOD_MS = 7 * 86_400_000;
/** Per cluster and report. */
const MOST_READ = 1000;

/** `7d`, `12h` or `2w` in milliseconds; undefined for any other word, and Infinity for a time out of range. */
export function periodOf(word: string): number | undefined {
  const text = word.toLowerCase().replace(/^(\d+)w$/, (_, weeks) => `${weeks * 7}d`);
  return /^(\d+[smhd])+$/.test(text) ? (durationSetting.safeParse(text).data ?? Number.POSITIVE_INFINITY) : undefined;
}

/** It reads only records, so the gateway answers it itself. */
export async function historyReport(
  services: Services,
  scopeOf: (cluster: string) => Promise<Scope>,
  { namespace, periodMs = DEFAULT_PERIOD_MS }: { namespace?: string; periodMs?: number },
): Promise<Message> {
  if (periodMs > KEPT_MS) throw new Refusal('History is kept for 30 days: give a time from `1m` to `30d`.');
  const { clusters } = services.config;
  const now = services.clock.now();
  const read = await Promise.all(
    clusters.map(async ({ name }) => {
      const scope = await scopeOf(name);
      const episodes = await recentEpisodes(services, name, scope, periodMs + 2 * REWRITE_EVERY_MS, MOST_READ);
      const showsFix = isEverything(scope) || services.config.access.rules.length === 0;
      const entries = episodes.map((episode) => ({
        ...episode,
        showsFix,
        cluster: clusters.length > 1 ? name : undefined,
      }));
      return { entries, partial: !isEverything(scope) };
    }),
  );
  const entries = read.flatMap(({ entries }) => entries).filter((entry) => endOf(entry, now) > now - periodMs);
  const cut = read.some(({ entries }) => entries.length === MOST_READ);
  return historyMessage(entries, { namespace, partial: read.some(({ partial }) => partial), periodMs, now, cut });
}

export const recall: Features['recall'] = async (services, wanted, scope) => {
  const episode = await findEpisode(services, wanted, scope);
  if (!episode) return undefined;
  const now = services.clock.now();
  const cluster = services.config.clusters.length > 1 ? services.cluster.name : undefined;
  const entry = { ...episode, cluster, showsFix: isEverything(scope) };
  return { sentence: pastSentence(entry, now), message: (remarks) => goneMessage(wanted.name, entry, now, remarks) };
};
