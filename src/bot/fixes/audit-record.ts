import { z } from 'zod';
import { defineCollection } from '../../state/collection.js';

/** One attempt to apply or undo a fix. It is filed under the request's id. */
const AuditRecord = z.object({
  at: z.number(),
  user: z.string(),
  channel: z.string(),
  action: z.enum(['apply', 'undo', 'simulate']),
  /** `refused` and `failed` changed nothing: the first by decision, the second by a fault. */
  outcome: z.enum(['applied', 'undone', 'half-done', 'refused', 'failed']),
  reason: z.string().optional(),
  /** Absent when the button was no longer on record. */
  fix: z
    .object({ cluster: z.string(), subject: z.string(), title: z.string(), namespaces: z.array(z.string()) })
    .optional(),
  /** What became of the pods. */
  result: z.string().optional(),
});
export type AuditRecord = z.output<typeof AuditRecord>;

export const AUDIT = defineCollection({ name: 'audit', version: 1, schema: AuditRecord, ttlMs: 90 * 86_400_000 });
