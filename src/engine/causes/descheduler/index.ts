import type { CauseDefinition } from '../cause.js';
import { evicted } from './evicted.js';
import { evictionLoop } from './eviction-loop.js';
import { tooFewNodes } from './too-few-nodes.js';

export const deschedulerCauses: CauseDefinition[] = [tooFewNodes, evictionLoop, evicted];
