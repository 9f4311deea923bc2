import type { Target } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import type { Message } from '../../slack/blocks.js';
import { outdatedDetailMessage } from '../../slack/diagnosis/messages.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import type { Audience } from '../core/audience.js';
import { workloadOf } from '../core/diagnose.js';
import { postOnce } from '../core/post-once.js';
import type { ReplyTarget } from '../core/reply.js';
import { replyPrivately } from '../core/reply.js';
import type { WorkerServices } from '../core/services.js';
import { ANSWERS, ANSWERS_BY_WORKLOAD, type AnswerProgress, type ClusterSearch } from './request.js';

/** An answer in each of the shapes that its destination may call for. */
export interface Answer {
  /** What it is about, if Re-check can bring it up to date. */
  readonly target?: Target;
  /** Why it is stuck, if it is. */
  readonly cause?: string;
  /** Everything in one message, with a further sentence in its small print. */
  whole(remark?: string): Message;
  /** For a channel; without it, `whole` goes there too. */
  readonly split?: () => { brief: Message; detail: Message | undefined };
}

export interface AnswerJob {
  readonly services: WorkerServices;
  readonly origin: ReplyTarget;
  readonly audience: Audience;
  readonly search: ClusterSearch | undefined;
  readonly isLastAttempt: boolean;
  /** How far an earlier delivery of the same request came; undefined on the first. */
  readonly earlier: AnswerProgress | undefined;
  note(progress: AnswerProgress): Promise<void>;
}

const INVITATION =
  'The bot is not in this channel. For short answers with the detail in a thread: `/invite @why-pending`.';
/** Slack allows 50 edits a minute, so only a workload's latest answers follow it. */
const MOST_FOLLOWED = 5;
const PERSON = { priority: 'person' } as const;

async function post({ services, origin, earlier }: AnswerJob, message: Message, part: string, threadTs?: string) {
  const intent = { marker: `${origin.id}/${part}`, since: origin.at, inDoubt: earlier !== undefined };
  return (await postOnce(services, origin.channel, message, { ...PERSON, ...intent, threadTs })).ts;
}

/** The answer stands, so a detail that cannot be posted is no failure to report: the answer is made whole in its place. */
async function postDetail(job: AnswerJob, answer: Answer, detail: Message, ts: string): Promise<string | undefined> {
  const { services, origin, isLastAttempt } = job;
  try {
    return await post(job, detail, 'detail', ts);
  } catch (error) {
    if (!(error instanceof SlackFailure) || error.kind === 'rate-limited' || (error.passing && !isLastAttempt))
      throw error;
    await services.slack
      .update({ channel: origin.channel, ts }, answer.whole(), PERSON)
      .catch((err) => services.log.warn({ err, request: origin.id }, 'The detail of an answer could not be shown.'));
    return undefined;
  }
}

/** Edits the answer whose Re-check was clicked, and says whether there was one to edit. */
export async function editInPlace(job: AnswerJob, answer: Answer, clicked: string): Promise<boolean> {
  const {
    services,
    origin: { channel, threadTs },
  } = job;
  const answers = services.records.of(ANSWERS);
  const parent = threadTs ? await answers.get(`${channel}/${threadTs}`) : undefined;
  const ts = threadTs && parent?.detail === clicked ? threadTs : clicked;
  const known = await answers.get(`${channel}/${ts}`);
  if (!known) return false;
  const { brief, detail } = (!known.whole && answer.split?.()) || { brief: answer.whole(), detail: undefined };
  try {
    await services.slack.update({ channel, ts }, brief, PERSON);
    if (known.detail)
      await services.slack.update({ channel, ts: known.detail }, detail ?? outdatedDetailMessage(known.cause), PERSON);
    const detailTs = known.detail ?? (detail && (await post(job, detail, 'detail', ts)));
    await answers.put(`${channel}/${ts}`, { ...known, detail: detailTs, cause: answer.cause ?? known.cause });
    return true;
  } catch (error) {
    if (failedWith(error, 'parent-gone', 'uneditable', 'not-in-channel')) return false;
    throw error;
  }
}

export async function deliverAnswer(job: AnswerJob, answer: Answer): Promise<void> {
  const { services, origin, audience, earlier } = job;
  const { channel, responseUrl, rechecks, threadTs } = origin;
  // In the bot's own direct messages, only the person reads what is posted.
  if (audience.private && !origin.direct) {
    return replyPrivately(services, origin, answer.whole(audience.remark), {
      replace: origin.private && rechecks !== undefined,
    });
  }
  if (rechecks && (await editInPlace(job, answer, rechecks))) return;

  const split = threadTs ? undefined : answer.split?.();
  let ts = earlier?.posted;
  try {
    ts ??= await post(job, split?.brief ?? answer.whole(), 'answer', threadTs);
  } catch (error) {
    // A response_url needs no membership, and does not count against the channel's rate.
    if (!(error instanceof SlackFailure) || !responseUrl) throw error;
    const absent = error.kind === 'not-in-channel';
    const options = {
      inChannel: true,
      replace: absent && rechecks !== undefined,
      threadTs: rechecks ? undefined : threadTs,
    };
    return services.slack.respond(responseUrl, answer.whole(absent ? INVITATION : undefined), options);
  }
  await job.note({ posted: ts });
  const detail = split?.detail && (await postDetail(job, answer, split.detail, ts));
  if (!answer.target) return;
  const record = {
    cluster: services.cluster.name,
    target: answer.target,
    whole: !split || (split.detail !== undefined && !detail),
    detail,
    cause: answer.cause,
  };
  await services.records.of(ANSWERS).put(`${channel}/${ts}`, record);
  const place = { user: origin.user, channel, threadTs, direct: origin.direct, ts };
  await services.records
    .of(ANSWERS_BY_WORKLOAD, services.cluster.name)
    .update(identityOf(await workloadOf(services, answer.target)), (places = []) =>
      [place, ...places].slice(0, MOST_FOLLOWED),
    );
}
