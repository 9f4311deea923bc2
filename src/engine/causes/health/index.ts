import type { CauseDefinition } from '../cause.js';
import { crashLooping } from './crash-looping.js';
import { outOfMemory } from './out-of-memory.js';
import { podEvicted } from './pod-evicted.js';
import { podFailed } from './pod-failed.js';
import { podRejected } from './pod-rejected.js';
import { probeFailing } from './probe-failing.js';
import { readinessGateUnmet } from './readiness-gate-unmet.js';
import { stuckTerminating } from './stuck-terminating.js';

export const healthCauses: CauseDefinition[] = [
  crashLooping,
  outOfMemory,
  podEvicted,
  podFailed,
  podRejected,
  probeFailing,
  readinessGateUnmet,
  stuckTerminating,
];
