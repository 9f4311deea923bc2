import type { CauseDefinition } from '../cause.js';

export const healthCauses: CauseDefinition[] = [];
