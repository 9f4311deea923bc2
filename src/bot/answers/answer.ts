import { notice } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { RetryAfter } from '../../state/errors.js';
import { audienceOf, Refusal } from '../core/audience.js';
import { defineJob } from '../core/job.js';
import { tell, tellFailure } from '../core/reply.js';
import { compose } from './compose.js';
import { deliverAnswer, type Errand } from './delivery.js';
import { ANSWER, PATIENCE_MS, PROGRESS, type Progress, type Question } from './request.js';

const LOADING_POLL_MS = 500;

/** Half a cache would give a confident wrong answer, so the question waits for the rest. */
async function awaitCache({ services, origin, earlier, note }: Errand): Promise<void> {
  const { cluster, clock } = services;
  const { ready, reason } = cluster.health();
  if (clock.now() - origin.at > PATIENCE_MS) {
    throw new Refusal(`The cluster \`${cluster.name}\` could not be read in time for your question; ask again.`);
  }
  if (ready) return;
  if (reason) throw new Refusal(reason);
  if (!earlier?.told) {
    await tell(
      services,
      origin,
      notice(`The bot is still reading the cluster \`${cluster.name}\`; the answer follows.`),
    );
    await note({ told: true });
  }
  throw new RetryAfter(LOADING_POLL_MS);
}

async function respond(errand: Errand, question: Question): Promise<void> {
  await awaitCache(errand);
  const { snapshot, release } = errand.services.cluster.pin();
  try {
    const composed = await compose(errand, question, snapshot);
    await ('aside' in composed
      ? tell(errand.services, errand.origin, composed.aside)
      : deliverAnswer(errand, composed.answer));
  } finally {
    release();
  }
}

/** Answers a command, a mention, a pick, Re-check or All nodes. */
export const answer = defineJob({
  ...ANSWER,
  async run({ origin, question }, services, { isLastAttempt }) {
    const requests = services.records.of(PROGRESS);
    // Losing a note risks a repeat at worst, which is no reason to withhold an answer.
    const note = (progress: Progress) =>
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
      await tellFailure(services, origin, error);
    }
    await note({ done: true });
  },
});
