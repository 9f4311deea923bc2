import type { CauseDefinition } from '../cause.js';

export const storageCauses: CauseDefinition[] = [];
