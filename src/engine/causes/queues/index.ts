import type { CauseDefinition } from '../cause.js';

export const queuesCauses: CauseDefinition[] = [];
