import type { CauseDefinition } from '../cause.js';

export const rolloutsCauses: CauseDefinition[] = [];
