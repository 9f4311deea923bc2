import type { JobSpec } from '../core/job.js';
import { RunKey } from './journal.js';
import { Signed } from './signer.js';

/** The payload of each of these is a signed `FixRequest`. */
export const REQUEST_JOBS = {
  apply: { name: 'apply-fix', lane: 'fixes', payload: Signed },
  undo: { name: 'undo-fix', lane: 'fixes', payload: Signed },
  simulate: { name: 'simulate-entry', lane: 'fixes', payload: Signed, attempts: 1 },
} as const satisfies Record<string, JobSpec>;

/** It needs no signature: it only carries on with a run that is in the sealed journal. */
export const FOLLOW = { name: 'follow-fix', lane: 'fixes', payload: RunKey } as const satisfies JobSpec;
