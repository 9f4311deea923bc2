import { z } from 'zod';
import { defineCollection } from '../../../state/collection.js';
import type { Services } from '../../core/services.js';
import { Baseline } from '../journal.js';
import { FixRequest } from '../request.js';
import { signerFor } from '../signer.js';

const ObjectRef = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});

/** A pull request that is followed until its pods run. It is sealed, since it names a repository to ask with a token. */
const Followed = z.object({
  request: FixRequest,
  repository: z.string(),
  base: z.string(),
  number: z.number(),
  url: z.string(),
  /** The keys that it changes, each with its file. */
  edited: z.array(z.string()),
  /** The fields that the cluster has once it is synced. */
  expected: z.array(
    z.object({ object: ObjectRef, path: z.array(z.union([z.string(), z.number()])), value: z.unknown().optional() }),
  ),
  /** What a person has to do besides merging. */
  steps: z.array(z.string()),
  state: z.enum(['open', 'merged', 'synced', 'over']),
  /** When the state was last set. */
  at: z.number(),
  ...Baseline.shape,
  /** The subject's alert thread. */
  thread: z.string().optional(),
  reports: z.record(z.string(), z.enum(['begun', 'made'])),
});
export type Followed = z.output<typeof Followed>;

const FOLLOWED = defineCollection({ name: 'pull-requests', version: 1, schema: z.string(), ttlMs: 90 * 86_400_000 });

export async function readFollowed({ records, env }: Services, id: string): Promise<Followed | undefined> {
  const sealed = await records.of(FOLLOWED).get(id);
  return sealed === undefined ? undefined : signerFor(env).unseal(`pull-request/${id}`, sealed, Followed);
}

/** Hold the record's lock. */
export function saveFollowed({ records, env }: Services, id: string, followed: Followed): Promise<void> {
  return records.of(FOLLOWED).put(id, signerFor(env).seal(`pull-request/${id}`, followed));
}

export const lockOfFollowed = (id: string) => `pull-request/${id}`;

export const FOLLOW_PULL_REQUEST = {
  name: 'follow-pull-request',
  lane: 'fixes',
  payload: z.object({ id: z.string() }),
} as const;
