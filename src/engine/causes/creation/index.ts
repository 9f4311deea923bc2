import type { CauseDefinition } from '../cause.js';
import { admissionDenied } from './admission-denied.js';
import { claimNotCreated } from './claim-not-created.js';
import { creationFailed } from './creation-failed.js';
import { creationRetrying } from './creation-retrying.js';
import { daemonSetHasNoNodes } from './daemonset-has-no-nodes.js';
import { jobFailed } from './job-failed.js';
import { limitRangeViolated } from './limit-range-violated.js';
import { podSecurityViolated } from './pod-security-violated.js';
import { priorityClassMissing } from './priority-class-missing.js';
import { quotaBlocksRollout } from './quota-blocks-rollout.js';
import { quotaDemandsResources } from './quota-demands-resources.js';
import { quotaExceeded } from './quota-exceeded.js';
import { runtimeClassMissing } from './runtime-class-missing.js';
import { scaledToZero } from './scaled-to-zero.js';
import { serviceAccountMissing } from './service-account-missing.js';
import { waitsForOrdinal } from './waits-for-ordinal.js';
import { webhookDown } from './webhook-down.js';
import { workloadSuspended } from './workload-suspended.js';

export const creationCauses: CauseDefinition[] = [
  admissionDenied,
  claimNotCreated,
  creationFailed,
  creationRetrying,
  daemonSetHasNoNodes,
  jobFailed,
  limitRangeViolated,
  podSecurityViolated,
  priorityClassMissing,
  quotaBlocksRollout,
  quotaDemandsResources,
  quotaExceeded,
  runtimeClassMissing,
  scaledToZero,
  serviceAccountMissing,
  waitsForOrdinal,
  webhookDown,
  workloadSuspended,
];
