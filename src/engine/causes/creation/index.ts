import type { CauseDefinition } from '../cause.js';

export const creationCauses: CauseDefinition[] = [];
