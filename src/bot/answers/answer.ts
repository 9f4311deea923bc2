import { notice } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { RetryAfter } from '../../state/errors.js';
import { audienceOf } from '../core/audience.js';
import { withSnapshot } from '../core/diagnose.js';
import { otherInstallation } from '../core/installations.js';
import { defineJob } from '../core/job.js';
import { Refusal, unlessRefused } from '../core/refusal.js';
import { replyPrivately, replyWithFailure } from '../core/reply.js';
import { compose } from './compose.js';
import { type AnswerJob, deliverAnswer } from './delivery.js';
import { isAway, passOn } from './other-clusters.js';
import { ANSWER, type AnswerProgress, type AnswerQuestion, PATIENCE_MS, PROGRESS } from './request.js';

const LOADING_POLL_MS = 500;

/** Half a cache would give a confident wrong answer, so the question waits for the rest. */
async function awaitCache({ services, origin, earlier, note }: AnswerJob, { verb }: AnswerQuestion): Promise<void> {
  const { cluster, clock } = services;
  const { ready, reason } = cluster.health();
  if (clock.now() - origin.at > PATIENCE_MS) {
    throw new Refusal(`The cluster \`${cluster.name}\` could not be read in time for your question; ask again.`);
  }
  if (ready) return;
  if (reason) throw new Refusal(reason);
  if (!earlier?.told && verb !== 'also') {
    await replyPrivately(
      services,
      origin,
      notice(`The bot is still reading the cluster \`${cluster.name}\`; the answer follows.`),
    );
    await note({ told: true });
  }
  throw new RetryAfter(LOADING_POLL_MS);
}

/** Resolves to false if the question has been passed on to another cluster. */
async function respond(job: AnswerJob, question: AnswerQuestion): Promise<boolean> {
  const { services, origin, search } = job;
  const composing = awaitCache(job, question).then(() =>
    withSnapshot(services, (snapshot) => compose(job, question, snapshot)),
  );
  const composed = await (isAway(job) || question.verb === 'also' ? unlessRefused(composing) : composing);
  const nothing = composed ? composed.nothing : 'unsure';
  if (search && nothing && (isAway(job) || search.left.length > 0)) {
    await passOn(job, search, question, nothing);
    return false;
  }
  if (composed)
    await ('aside' in composed
      ? replyPrivately(services, origin, composed.aside)
      : deliverAnswer(job, composed.answer));
  const warning = composed?.nothing && (await otherInstallation(services));
  if (warning) await replyPrivately(services, origin, notice(warning));
  return true;
}

/** Answers a command, a mention, a pick, Re-check or All nodes. */
export const answer = defineJob({
  ...ANSWER,
  async run({ origin, question, search }, services, { isLastAttempt }) {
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
      if (!(await respond({ services, origin, audience, search, isLastAttempt, earlier, note }, question))) return;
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
