import { z } from 'zod';
import { defineCollection } from '../../state/collection.js';
import type { Services } from '../core/services.js';
import { FixRequest } from './request.js';
import { signerFor } from './signer.js';
import { OFFER_TTL_MS } from './stored-offer.js';

const Patch = z.array(
  z.object({ op: z.enum(['test', 'add', 'remove', 'replace']), path: z.string(), value: z.unknown().optional() }),
);

const target = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  subresource: z.string().optional(),
});

/** A step after its dry run. `landed` holds tests that pass once the patch has been stored. */
const PlannedStep = z.discriminatedUnion('verb', [
  z.object({ verb: z.literal('patch'), target, body: Patch, landed: Patch, inverse: Patch.optional() }),
  z.object({ verb: z.literal('create'), target, body: z.looseObject({}) }),
  z.object({ verb: z.literal('delete'), target, uid: z.string() }),
]);
export type PlannedStep = z.output<typeof PlannedStep>;

/** How things stood when a fix was made. */
export const Baseline = z.object({
  /** Whether each pod had a node, by the start of its uid. */
  podsBefore: z.record(z.string(), z.boolean()),
  /** The custom resource above the subject. Its operator may replace the subject itself, so all its pods are followed. */
  owner: z.object({ kind: z.string(), namespace: z.string(), name: z.string() }).optional(),
});
export type Baseline = z.output<typeof Baseline>;

/** One application of a fix, or its undoing. It is written before the cluster is, and after each step. */
const Run = z.object({
  request: FixRequest,
  steps: z.array(PlannedStep),
  reversible: z.boolean(),
  diff: z.string(),
  /** How many of the steps are known to be done. */
  done: z.number(),
  state: z.enum(['writing', 'written', 'half-done']),
  /** Why it is half done. */
  problem: z.string().optional(),
  /** When the state was last set. */
  at: z.number(),
  ...Baseline.shape,
  /** The subject's alert thread, looked up beforehand: the fix may resolve it before it is announced. */
  thread: z.string().optional(),
  /** The last progress seen, and since when it has not changed. */
  progress: z.object({ mark: z.string(), since: z.number() }).optional(),
  /** Each thing that has to happen once after the writes. */
  reports: z.record(z.string(), z.enum(['begun', 'made'])),
  /** The message that says who did it. */
  reply: z.object({ channel: z.string(), ts: z.string() }).optional(),
  over: z.boolean(),
  /** It ended with the pods ready. */
  worked: z.boolean().optional(),
});
export type Run = z.output<typeof Run>;

export const RunKey = z.object({ offer: z.string(), action: FixRequest.shape.action });
export type RunKey = z.output<typeof RunKey>;

const RUNS = defineCollection({ name: 'fix-runs', version: 1, schema: z.string(), ttlMs: OFFER_TTL_MS });

export const keyOfRun = ({ offer, action }: FixRequest): RunKey => ({ offer: offer.id, action });

/** An offer is applied once and undone once, so it has two runs at most. */
const idOf = ({ offer, action }: RunKey) => `${offer}.${action}`;

export async function readRun({ records, env }: Services, key: RunKey): Promise<Run | undefined> {
  const sealed = await records.of(RUNS).get(idOf(key));
  return sealed === undefined ? undefined : signerFor(env).unseal(`run/${idOf(key)}`, sealed, Run);
}

/** The ways to write a run. Hold its offer's locks while using them. */
export function journalOf({ records, env }: Services, run: Run) {
  const id = idOf(keyOfRun(run.request));
  const sealed = () => signerFor(env).seal(`run/${id}`, run);
  return {
    /** False if the run exists already. */
    open: () => records.of(RUNS).create(id, sealed()),
    save(changes: Partial<Run>): Promise<void> {
      Object.assign(run, changes);
      return records.of(RUNS).put(id, sealed());
    },
    /** For a run that changed nothing: its button works again. */
    discard: () => records.of(RUNS).delete(id),
  };
}
