import type { CauseDefinition } from '../cause.js';

export const pluginsCauses: CauseDefinition[] = [];
