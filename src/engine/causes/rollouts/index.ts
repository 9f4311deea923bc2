import type { CauseDefinition } from '../cause.js';
import { heldByTerminatingPod } from './held-by-terminating-pod.js';
import { podOutdated } from './pod-outdated.js';
import { podSuperseded } from './pod-superseded.js';
import { rolloutDeadlock } from './rollout-deadlock.js';

export const rolloutsCauses: CauseDefinition[] = [podOutdated, podSuperseded, rolloutDeadlock, heldByTerminatingPod];
