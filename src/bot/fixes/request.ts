import { z } from 'zod';
import { StoredOffer } from './offers.js';

/** After this long a click leads to no write, which also bounds what a replayed job can do. */
export const REQUEST_LIFE_MS = 10 * 60_000;

/** Where the click happened, and so where to answer. */
export const Place = z.object({
  channel: z.string(),
  /** The clicked message, and the thread that it is in. */
  ts: z.string(),
  threadTs: z.string().optional(),
  responseUrl: z.string(),
  /** As Slack sent it. It sends none for a message that only one person can see. */
  message: z.object({ text: z.string(), blocks: z.array(z.looseObject({ type: z.string() })) }).optional(),
  private: z.boolean(),
});
export type Place = z.output<typeof Place>;

/** What a person asked for, and all that a job's signature covers: who, what, and the digest of the very fix. */
export const FixRequest = z.object({
  id: z.string(),
  action: z.enum(['apply', 'undo', 'simulate']),
  issuedAt: z.number(),
  person: z.object({ id: z.string(), name: z.string(), slackGroups: z.array(z.string()) }),
  offer: StoredOffer,
  place: Place,
  /** For `simulate`: the entry, and the modal in which to show what comes of it. */
  entry: z.object({ value: z.string(), viewId: z.string(), placeId: z.string() }).optional(),
});
export type FixRequest = z.output<typeof FixRequest>;
