import type { CauseDefinition } from '../cause.js';

export const startupCauses: CauseDefinition[] = [];
