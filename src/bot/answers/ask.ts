import { notice } from '../../slack/blocks.js';
import { timeSpan } from '../../slack/phrases.js';
import { clusterStatus } from '../core/heartbeat.js';
import { enqueue } from '../core/job.js';
import { Refusal } from '../core/refusal.js';
import type { ReplyTarget } from '../core/reply.js';
import { replyOrRetry, replyWithFailure } from '../core/reply.js';
import type { Services } from '../core/services.js';
import { ANSWER, type AnswerQuestion, PATIENCE_MS, PROGRESS } from './request.js';

/** After this long without an answer, the person is told that one is still to come. */
const SILENCE_MS = 6000;
const QUEUED = `Your question stays queued for ${timeSpan(PATIENCE_MS)}.`;

/** By name or kubeconfig context; else the channel's default, or the first. */
export function chooseCluster({ config: { clusters } }: Services, channel: string, typed: string | undefined): string {
  const spelled = (text: string | undefined) => text?.toLowerCase() === typed?.toLowerCase();
  const chosen = typed
    ? (clusters.find(({ name }) => spelled(name)) ?? clusters.find(({ context }) => spelled(context)))
    : (clusters.find(({ channels }) => channels.includes(channel)) ?? clusters[0]);
  if (chosen) return chosen.name;
  throw new Refusal(
    `There is no cluster \`${typed}\`; the bot knows ${clusters.map(({ name }) => `\`${name}\``).join(', ')}.`,
  );
}

async function warnIfSlow(services: Services, cluster: string, origin: ReplyTarget): Promise<void> {
  const progress = await services.records.of(PROGRESS).get(origin.id);
  if (progress?.done || progress?.told || progress?.posted) return;
  const sentence = progress
    ? `Still working on it: the cluster \`${cluster}\` or Slack is slow to answer.`
    : `No worker for the cluster \`${cluster}\` has taken this up yet. ${QUEUED}`;
  await replyOrRetry(services, origin, notice(sentence));
}

/** Tells the person if the cluster's workers have fallen silent, and says whether they have. */
export async function warnIfAway(services: Services, cluster: string, origin: ReplyTarget): Promise<boolean> {
  const { state, since } = await clusterStatus(services, cluster);
  if (state !== 'silent' || since === undefined) return false;
  const silence = timeSpan(services.clock.now() - since);
  await replyOrRetry(
    services,
    origin,
    notice(`No worker for the cluster \`${cluster}\` has been heard from for ${silence}. ${QUEUED}`),
  );
  return true;
}

/**
 * Hands a question to the cluster's workers, and sees to it that the person hears something even if none is there.
 * With `elsewhere`, the other clusters are asked if this one finds nothing.
 */
export async function ask(
  services: Services,
  cluster: string,
  origin: ReplyTarget,
  question: AnswerQuestion,
  { elsewhere = false } = {},
): Promise<void> {
  const left = services.config.clusters.map(({ name }) => name).filter((name) => name !== cluster);
  const search = elsewhere && left.length > 0 ? { home: cluster, left, empty: [], unread: [] } : undefined;
  await enqueue(services, ANSWER, cluster, { origin, question, search }, { dedupeKey: origin.id });
  if (await warnIfAway(services, cluster, origin)) return;
  // A late notice in a modal could overwrite the answer.
  const aside = { ...origin, viewId: undefined };
  const check = () => warnIfSlow(services, cluster, aside).catch((error) => replyWithFailure(services, aside, error));
  setTimeout(check, SILENCE_MS).unref();
}
