import { z } from 'zod';
import { defineCollection } from '../../state/collection.js';
import { PermanentFailure, StateUnavailableError } from '../../state/errors.js';
import type { JobSpec } from '../core/job.js';
import { enqueue } from '../core/job.js';
import { ReplyTarget } from '../core/reply.js';
import type { Services, WorkerServices } from '../core/services.js';
import { Signed, signerFor } from './signer.js';
import { StoredOffer } from './stored-offer.js';

/** After this long a click leads to no write, which also bounds what a replayed job can do. */
export const REQUEST_LIFE_MS = 10 * 60_000;

/** The part of a click's reply target that is kept with the request. */
export const Place = ReplyTarget.pick({ channel: true, threadTs: true, private: true }).extend({
  ts: z.string(),
  responseUrl: z.string(),
  /** The clicked message as Slack sent it. It sends none for a message that only one person can see. */
  message: z.object({ text: z.string(), blocks: z.array(z.looseObject({ type: z.string() })) }).optional(),
});
export type Place = z.output<typeof Place>;

/** What a person asked for, and all that a job's signature covers: who, what, and the digest of the very fix. */
export const FixRequest = z.object({
  id: z.string(),
  /** `preview` finds the edit for a pull request, and `propose` opens it. */
  action: z.enum(['apply', 'undo', 'simulate', 'preview', 'propose']),
  issuedAt: z.number(),
  person: z.object({ id: z.string(), name: z.string(), slackGroups: z.array(z.string()) }),
  offer: StoredOffer,
  place: Place,
  /** For `simulate` and `preview`: the entry, and the modal in which to show what comes of it. */
  entry: z.object({ value: z.string(), viewId: z.string(), placeId: z.string() }).optional(),
});
export type FixRequest = z.output<typeof FixRequest>;

export function replyTargetOf({ id, issuedAt, person, place }: FixRequest): ReplyTarget {
  return { ...place, id, at: issuedAt, user: person.id };
}

/** The payload of each of these is a signed `FixRequest`. */
export const REQUEST_JOBS = {
  apply: { name: 'apply-fix', lane: 'fixes', payload: Signed },
  undo: { name: 'undo-fix', lane: 'fixes', payload: Signed },
  simulate: { name: 'simulate-entry', lane: 'fixes', payload: Signed, attempts: 1 },
  preview: { name: 'preview-pull-request', lane: 'fixes', payload: Signed, attempts: 1 },
  propose: { name: 'open-pull-request', lane: 'fixes', payload: Signed, attempts: 5 },
} as const satisfies Record<string, JobSpec>;

/** The queue did not answer, but may have taken the job. */
export class MaybeQueued extends StateUnavailableError {}

/** Signs a request and hands it to the workers of its cluster. */
export async function submit(services: Services, request: FixRequest): Promise<void> {
  const job = REQUEST_JOBS[request.action];
  try {
    await enqueue(services, job, request.offer.cluster, signerFor(services.env).sign(job.name, request));
  } catch (error) {
    throw error instanceof StateUnavailableError && !request.entry ? new MaybeQueued(error.message) : error;
  }
}

/** A job that we did not sign names nobody who can be trusted, so it goes to the log alone. */
export function verified({ env, cluster, metrics }: WorkerServices, action: FixRequest['action'], payload: Signed) {
  const request = signerFor(env).verify(REQUEST_JOBS[action].name, payload, FixRequest);
  if (request?.offer.cluster === cluster.name) return request;
  metrics.fixes.inc({ cluster: cluster.name, outcome: 'forged' });
  throw new PermanentFailure(`A job to ${action} a fix was dropped: it is forged, or was signed with another key.`);
}

/** A modal's submission does not say where the modal was opened, so that is kept for as long as one may stay open. */
const PLACES = defineCollection({ name: 'fix-places', version: 1, schema: Signed, ttlMs: 3_600_000 });

export function keepPlace({ records, env }: Services, id: string, place: Place): Promise<void> {
  return records.of(PLACES).put(id, signerFor(env).sign(`place/${id}`, place));
}

export async function readPlace({ records, env }: Services, id: string): Promise<Place | undefined> {
  const signed = await records.of(PLACES).get(id);
  return signed && signerFor(env).verify(`place/${id}`, signed, Place);
}
