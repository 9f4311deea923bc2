import type { CauseDefinition } from '../cause.js';
import { kueueCannotAdmit } from './kueue-cannot-admit.js';
import { kueueQueued } from './kueue-queued.js';
import { schedulingGated } from './scheduling-gated.js';
import { volcanoHolds } from './volcano-holds.js';
import { yunikornHolds } from './yunikorn-holds.js';

export const queuesCauses: CauseDefinition[] = [
  kueueCannotAdmit,
  schedulingGated,
  kueueQueued,
  volcanoHolds,
  yunikornHolds,
];
