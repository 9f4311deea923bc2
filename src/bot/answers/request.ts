import { z } from 'zod';
import { defineCollection } from '../../state/collection.js';
import type { JobSpec } from '../core/job.js';
import { ReplyTarget } from '../core/reply.js';
import { TargetRecord } from '../core/target.js';

/** A name as it was typed: it may be a prefix, a replaced pod's, or a namespace's. */
const Query = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  kind: TargetRecord.shape.kind.optional(),
  /** How the kind was spelled, since `jobs/x` may mean the namespace. Without `kind`, it is a custom resource's. */
  kindWord: z.string().optional(),
  /** It is said to be a PersistentVolumeClaim's. */
  claim: z.boolean().optional(),
  /** It was not typed, and so is no prefix. */
  exact: z.boolean().optional(),
});
export type Query = z.output<typeof Query>;

/** `sure`: it stands where only a name can, or looks generated. `unlikely`: it counts only if an object has just that name. */
const TextName = Query.extend({ certainty: z.enum(['sure', 'maybe', 'unlikely']) });
export type TextName = z.output<typeof TextName>;

/** The words of a text that may be names, and the one namespace that it states. */
const FreeText = z.object({ names: z.array(TextName), namespace: z.string().optional() });
export type FreeText = z.output<typeof FreeText>;

const AnswerQuestion = z.discriminatedUnion('verb', [
  z.object({ verb: z.literal(['explain', 'nodes']), query: Query }),
  z.object({ verb: z.literal('list'), namespace: z.string().optional() }),
  z.object({ verb: z.literal('forecast'), change: z.enum(['drain', 'lose']), nodes: z.array(z.string()) }),
  /** `topic` is what the thread is about, for a text that turns out to name nothing. */
  z.object({ verb: z.literal('find'), text: FreeText, topic: FreeText.optional() }),
  /** `word` was taken for a verb. It is answered only if the command names something too. */
  z.object({ verb: z.literal('also'), word: z.string(), query: Query }),
]);
export type AnswerQuestion = z.output<typeof AnswerQuestion>;

/** A question that names no cluster, on its way through the others after `home` has found nothing. */
const ClusterSearch = z.object({
  home: z.string(),
  left: z.array(z.string()),
  empty: z.array(z.string()),
  unread: z.array(z.string()),
});
export type ClusterSearch = z.output<typeof ClusterSearch>;

export const ANSWER = {
  name: 'answer',
  lane: 'commands',
  payload: z.object({ origin: ReplyTarget, question: AnswerQuestion, search: ClusterSearch.optional() }),
} satisfies JobSpec;

/** How long a question waits for a worker or its cache. */
export const PATIENCE_MS = 10 * 60_000;

/** How far the answer to a request has come, so that a second delivery does not repeat it. */
const AnswerProgress = z.object({
  /** The person has been told that it will take a while. */
  told: z.boolean().optional(),
  posted: z.string().optional(),
  done: z.boolean().optional(),
});
export type AnswerProgress = z.output<typeof AnswerProgress>;

export const PROGRESS = defineCollection({ name: 'requests', version: 1, schema: AnswerProgress, ttlMs: 3_600_000 });

/** Answers in channels by `channel/ts`, for Re-check to edit and for a mention in their thread to refer to. */
export const ANSWERS = defineCollection({
  name: 'answers',
  version: 1,
  schema: z.object({
    cluster: z.string(),
    target: TargetRecord,
    whole: z.boolean(),
    detail: z.string().optional(),
    /** The last cause that it showed. */
    cause: z.string().optional(),
  }),
  ttlMs: 7 * 86_400_000,
});

/** By workload, where the latest answers about it are, so that they can follow it. */
export const ANSWERS_BY_WORKLOAD = defineCollection({
  name: 'workload-answers',
  version: 1,
  schema: z.array(
    ReplyTarget.pick({ user: true, channel: true, threadTs: true, direct: true }).extend({ ts: z.string() }),
  ),
  ttlMs: 7 * 86_400_000,
});
