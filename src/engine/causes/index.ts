import { autoscalingCauses } from './autoscaling/index.js';
import { capacityCauses } from './capacity/index.js';
import type { CauseDefinition } from './cause.js';
import { creationCauses } from './creation/index.js';
import { deschedulerCauses } from './descheduler/index.js';
import { healthCauses } from './health/index.js';
import { nodesCauses } from './nodes/index.js';
import { pluginsCauses } from './plugins/index.js';
import { queuesCauses } from './queues/index.js';
import { rolloutsCauses } from './rollouts/index.js';
import { schedulersCauses } from './schedulers/index.js';
import { selectorsCauses } from './selectors/index.js';
import { startupCauses } from './startup/index.js';
import { storageCauses } from './storage/index.js';
import { topologyCauses } from './topology/index.js';

/** Findings of equal rank and weight keep this order. */
export const CAUSES: readonly CauseDefinition[] = [
  ...queuesCauses,
  ...schedulersCauses,
  ...autoscalingCauses,
  ...rolloutsCauses,
  ...nodesCauses,
  ...pluginsCauses,
  ...storageCauses,
  ...selectorsCauses,
  ...topologyCauses,
  ...capacityCauses,
  ...startupCauses,
  ...creationCauses,
  ...deschedulerCauses,
  ...healthCauses,
];
