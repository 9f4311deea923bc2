import { publish } from './alerts/publish.js';
import { recheck, reconcile } from './alerts/reconcile.js';
import { watchAndSweep } from './alerts/sweep.js';
import { findThread, noteFix, readThread, threadAt } from './alerts/threads.js';
import { answer } from './answers/answer.js';
import { refresh, refreshAnswers } from './answers/refresh.js';
import type { Features } from './core/services.js';
import type { Duties } from './core/worker.js';
import { appliedFixOf } from './fixes/applied.js';
import { applyFix, followFix, undoFix } from './fixes/jobs.js';
import { offerFixes } from './fixes/offer.js';
import { followPullRequest } from './fixes/pull-request/follow.js';
import { proposeFix } from './fixes/pull-request/open.js';
import { previewPullRequest } from './fixes/pull-request/preview.js';
import { simulateEntry } from './fixes/simulate.js';
import { noteEpisode } from './history/record.js';
import { recall } from './history/report.js';

/* Only this file and samples.ts know all the features. */

export const FEATURES: Features = {
  threadAt,
  findThread,
  readThread,
  noteFix,
  refreshAnswers,
  appliedFixOf,
  offerFixes,
  noteEpisode,
  recall,
};

export const DUTIES: Duties = {
  jobs: [
    // One per line.
    reconcile,
    publish,
    recheck,
    answer,
    refresh,
    applyFix,
    undoFix,
    simulateEntry,
    followFix,
    previewPullRequest,
    proposeFix,
    followPullRequest,
  ],
  watch: watchAndSweep,
};
