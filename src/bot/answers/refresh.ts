import { randomUUID } from 'node:crypto';
import type { Target } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import { notice } from '../../slack/blocks.js';
import { SlackFailure } from '../../slack/failure.js';
import { RetryAfter } from '../../state/errors.js';
import { audienceOf } from '../core/audience.js';
import { withSnapshot } from '../core/diagnose.js';
import { defineJob, enqueue } from '../core/job.js';
import { unlessRefused } from '../core/refusal.js';
import type { ReplyTarget } from '../core/reply.js';
import type { WorkerServices } from '../core/services.js';
import { describeTarget, lookUpTarget, TargetRecord } from '../core/target.js';
import { compose } from './compose.js';
import { type Answer, type AnswerJob, editInPlace } from './delivery.js';
import { ANSWERS, ANSWERS_BY_WORKLOAD } from './request.js';

/** Changes that come together are shown together, and the cache gets a moment to see a fix. */
const GATHER_MS = 1000;
const RETRY_MS = 5000;

const placesOf = async ({ records, cluster }: WorkerServices, workload: Target) =>
  (await records.of(ANSWERS_BY_WORKLOAD, cluster.name).get(identityOf(workload))) ?? [];

/** The answer as it would be now. The pod that was asked about may have been replaced, and its workload then stands for it. */
function presentAnswer(job: AnswerJob, asked: Target, workload: Target): Promise<Answer | undefined> {
  return withSnapshot(job.services, async (snapshot) => {
    const target = [asked, workload].find((candidate) => lookUpTarget(candidate, snapshot));
    if (!target) return { whole: () => notice(`${describeTarget(workload)} has been deleted since this was asked.`) };
    const composed = await compose(job, { verb: 'explain', query: { ...target, exact: true } }, snapshot);
    return composed && 'answer' in composed ? composed.answer : undefined;
  });
}

async function refreshOne(services: WorkerServices, workload: Target, origin: ReplyTarget, ts: string): Promise<void> {
  const known = await services.records.of(ANSWERS).get(`${origin.channel}/${ts}`);
  const audience = await audienceOf(services, origin);
  // A private audience may see more than the channel's readers.
  if (!known || (audience.private && !origin.direct)) return;
  const job = {
    services,
    origin,
    audience,
    search: undefined,
    isLastAttempt: true,
    earlier: undefined,
    note: async () => {},
  };
  const answer = await presentAnswer(job, known.target, workload);
  if (answer) await editInPlace(job, answer, ts);
}

/** Edits the latest answers about a workload, as their Re-check would. */
export const refresh = defineJob({
  name: 'refresh-answers',
  lane: 'fixes',
  payload: TargetRecord,
  async run(workload, services) {
    if (services.cluster.health().stale) throw new RetryAfter(RETRY_MS);
    for (const { ts, ...place } of await placesOf(services, workload)) {
      const origin = { ...place, id: randomUUID(), at: services.clock.now(), private: false };
      await unlessRefused(refreshOne(services, workload, origin, ts)).catch((error: unknown) => {
        throw error instanceof SlackFailure && error.passing ? new RetryAfter(error.retryAfterMs || RETRY_MS) : error;
      });
    }
  },
});

export async function refreshAnswers(services: WorkerServices, workload: Target): Promise<void> {
  if ((await placesOf(services, workload)).length === 0) return;
  await enqueue(services, refresh, services.cluster.name, workload, {
    dedupeKey: identityOf(workload),
    delayMs: GATHER_MS,
  });
}
