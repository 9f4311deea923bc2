import { z } from 'zod';
import { TargetRecord } from './target.js';

/** One time that a workload was stuck for long enough to alert, as the history keeps it. */
export const Episode = z.object({
  /** Its incident's key: `Kind/namespace/name`. */
  key: z.string(),
  target: TargetRecord,
  since: z.number(),
  /** When it was last known to be so. */
  seenAt: z.number(),
  ended: z.object({ how: z.string(), at: z.number() }).optional(),
  /** The summary may be shown wherever the workload may. */
  cause: z.object({ code: z.string(), summary: z.string() }).optional(),
  /** The most pods that were stuck at once, and the names of the first few. */
  most: z.number(),
  pods: z.array(z.string()),
  /** The fix that was applied from Slack, and not undone. */
  fix: z.object({ by: z.string(), title: z.string() }).optional(),
});
export type Episode = z.output<typeof Episode>;
