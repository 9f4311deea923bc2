import type { CauseDefinition } from '../cause.js';

export const nodesCauses: CauseDefinition[] = [];
