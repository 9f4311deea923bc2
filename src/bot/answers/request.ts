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
  /** How the kind was spelled, since `jobs/x` may mean the namespace. */
  kindWord: z.string().optional(),
  /** It was not typed, and so is no prefix. */
  exact: z.boolean().optional(),
});
export type Query = z.output<typeof Query>;

const AnswerQuestion = z.discriminatedUnion('verb', [
  z.object({ verb: z.literal(['explain', 'nodes']), query: Query }),
  z.object({ verb: z.literal('list'), namespace: z.string().optional() }),
]);
export type AnswerQuestion = z.output<typeof AnswerQuestion>;

export const ANSWER = {
  name: 'answer',
  lane: 'commands',
  payload: z.object({ origin: ReplyTarget, question: AnswerQuestion }),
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
  schema: z.object({ cluster: z.string(), target: TargetRecord, whole: z.boolean(), detail: z.string().optional() }),
  ttlMs: 7 * 86_400_000,
});
