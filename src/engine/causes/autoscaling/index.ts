import type { CauseDefinition } from '../cause.js';

export const autoscalingCauses: CauseDefinition[] = [];
