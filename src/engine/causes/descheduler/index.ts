import type { CauseDefinition } from '../cause.js';

export const deschedulerCauses: CauseDefinition[] = [];
