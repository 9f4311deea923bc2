import { covers } from '../../access/scope.js';
import { some } from '../../slack/phrases.js';
import { clusterStatus } from '../core/heartbeat.js';
import { enqueue } from '../core/job.js';
import type { AnswerJob } from './delivery.js';
import { ANSWER, type AnswerQuestion, type ClusterSearch } from './request.js';

/*
 * Each cluster may have workers of its own, so a question that finds nothing is handed from queue to queue. The first
 * cluster that has something answers; if none has, the question returns to the one that was asked.
 */

export const isAway = ({ search, services }: AnswerJob) =>
  search !== undefined && search.home !== services.cluster.name;

function namespaceOf(question: AnswerQuestion): string | undefined {
  if (question.verb === 'find') return question.text.namespace;
  if (question.verb === 'list') return question.namespace;
  return 'query' in question ? question.query.namespace : undefined;
}

/** `nothing` is what this cluster found. Clusters that the reader may not see go unmentioned. */
export async function passOn(
  job: AnswerJob,
  search: ClusterSearch,
  question: AnswerQuestion,
  nothing: 'sure' | 'unsure',
) {
  const { services, origin, audience } = job;
  const [left, empty, unread] = [[...search.left], [...search.empty], [...search.unread]];
  (nothing === 'sure' ? empty : unread).push(services.cluster.name);
  const namespace = namespaceOf(question);
  let next = left.shift();
  for (; next !== undefined; next = left.shift()) {
    const scope = await audience.scopeIn(next);
    if (namespace ? !covers(scope, namespace) : scope.length === 0) continue;
    if ((await clusterStatus(services, next)).state === 'watching') break;
    unread.push(next);
  }
  const payload = { origin, question, search: { home: search.home, left, empty, unread } };
  await enqueue(services, ANSWER, next ?? search.home, payload, { dedupeKey: `${origin.id}/passed` });
}

/** Where else the bot has looked, as sentences; empty if nowhere. */
export function searchRemark(job: AnswerJob): string {
  const others = (names: readonly string[] = []) => {
    const quoted = names.filter((name) => name !== job.services.cluster.name).map((name) => `\`${name}\``);
    return quoted.length > 0 && `${quoted.length > 1 ? 'clusters' : 'cluster'} ${some(quoted, 5)}`;
  };
  const [empty, unread] = [others(job.search?.empty), others(job.search?.unread)];
  return [
    empty && `The bot looked in ${empty} ${isAway(job) ? 'first' : 'too'}, and found nothing.`,
    unread && `The bot could not look through ${unread}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
