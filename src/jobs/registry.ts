import { answer } from './answers/answer.js';
import { applyFix } from './fixes/apply.js';
import { followFix } from './fixes/follow.js';
import { simulateEntry } from './fixes/simulate.js';
import { undoFix } from './fixes/undo.js';
import type { Job } from './job.js';

/** Every job that a worker can run. */
export const JOBS: readonly Job[] = [
  // One per line.
  answer,
  applyFix,
  undoFix,
  simulateEntry,
  followFix,
];
