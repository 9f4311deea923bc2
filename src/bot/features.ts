import { publish } from './alerts/publish.js';
import { recheck } from './alerts/recheck.js';
import { reconcile } from './alerts/reconcile.js';
import { answer } from './answers/answer.js';
import type { Job } from './core/job.js';
import { applyFix } from './fixes/apply.js';
import { followFix } from './fixes/follow.js';
import { simulateEntry } from './fixes/simulate.js';
import { undoFix } from './fixes/undo.js';

/** Every job that a worker can run. */
export const JOBS: readonly Job[] = [
  // One per line.
  reconcile,
  publish,
  recheck,
  answer,
  applyFix,
  undoFix,
  simulateEntry,
  followFix,
];
