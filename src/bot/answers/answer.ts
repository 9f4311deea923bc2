import { notice } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { RetryAfter } from '../../state/errors.js';
import { audienceOf } from '../core/audience.js';
import { withSnapshot } from '../core/diagnose.js';
import { defineJob } from '../core/job.js';
import { Refusal } from '../core/refusal.js';
import { replyPrivately, replyWithFailure } from '../core/reply.js';
import { compose } from './compose.js';
import { type AnswerJob, deliverAnswer } from './delivery.js';
import { ANSWER, type AnswerProgress, type AnswerQuestion, PATIENCE_MS, PROGRESS } from './request.js';

const LOADING_POLL_MS = 500;

/** Half a cache would give a confident wrong answer, so the question waits for the rest. */
async function awaitCache({ services, origin, earlier, note }: AnswerJob): Promise<void> {
  const { cluster, clock } = services;
  const { ready, reason } = cluster.health();
  if (clock.now() - origin.at > PATIENCE_MS) {
    throw new Refusal(`The cluster \`${cluster.name}\` could not be read in time for your question; ask again.`);
  }
  if (ready) return;
  if (reason) throw new Refusal(reason);
  if (!earlier?.told) {
    await replyPrivately(
      services,
      origin,
      notice(`The bot is still reading the cluster \`${cluster.name}\`; the answer follows.`),
    );
    await note({ told: true });
  }
  throw new RetryAfter(LOADING_POLL_MS);
}

async function respond(job: AnswerJob, question: AnswerQuestion): Promise<void> {
  await awaitCache(job);
  const composed = await withSnapshot(job.services, (snapshot) => compose(job, question, snapshot));
  await ('aside' in composed
    ? replyPrivately(job.services, job.origin, composed.aside)
    : deliverAnswer(job, composed.answer));
}

/** Answers a command, a mention, a pick, Re-check or All nodes. */
export const answer = defineJob({
  ...ANSWER,
  async run({ origin, question }, services, { isLastAttempt }) {
    const requests = services.records.of(PROGRESS);
    // Losing a note risks a repeat at worst, which is no reason to withhold an answer.
    const note = (progress: AnswerProgress) =>
      requests
        .update(origin.id, (known) => ({ ...known, ...progress }))
        .then(
          () => {},
          (err) => services.log.warn({ err, request: origin.id }, 'The progress of an answer could not be recorded.'),
        );
    try {
      const [first, audience] = await Promise.all([requests.create(origin.id, {}), audienceOf(services, origin)]);
      const earlier = first ? undefined : await requests.get(origin.id);
      if (earlier?.done) return;
      await respond({ services, origin, audience, earlier, note }, question);
    } catch (error) {
      if (error instanceof RetryAfter) throw error;
      const patient = services.clock.now() - origin.at < PATIENCE_MS;
      if (patient && failedWith(error, 'rate-limited')) throw new RetryAfter(error.retryAfterMs);
      if (error instanceof SlackFailure && error.passing && !isLastAttempt) throw error;
      await replyWithFailure(services, origin, error);
    }
    await note({ done: true });
  },
});
