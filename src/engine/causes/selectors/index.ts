import type { CauseDefinition } from '../cause.js';

export const selectorsCauses: CauseDefinition[] = [];
