import { answer } from './answers/answer.js';
import type { Job } from './job.js';

/** Every job that a worker can run. */
export const JOBS: readonly Job[] = [
  // One per line.
  answer,
];
