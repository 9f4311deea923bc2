import type { CauseDefinition } from '../cause.js';

export const schedulersCauses: CauseDefinition[] = [];
