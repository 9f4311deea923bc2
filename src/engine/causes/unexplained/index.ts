import type { CauseDefinition } from '../cause.js';
import { fitsANode } from './fits-a-node.js';
import { unknown } from './unknown.js';

/** Tried only when no other cause applies. */
export const unexplained: CauseDefinition[] = [fitsANode, unknown];
