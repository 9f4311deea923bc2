import type { CauseDefinition } from '../cause.js';

export const capacityCauses: CauseDefinition[] = [];
