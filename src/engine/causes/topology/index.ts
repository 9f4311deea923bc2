import type { CauseDefinition } from '../cause.js';

export const topologyCauses: CauseDefinition[] = [];
