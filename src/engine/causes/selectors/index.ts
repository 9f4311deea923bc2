import type { CauseDefinition } from '../cause.js';
import { nodeSelectorConflict } from './node-selector-conflict.js';
import { nodeSelectorUnmatched } from './node-selector-unmatched.js';
import { selectorNamesTaint } from './selector-names-taint.js';
import { taintUntolerated } from './taint-untolerated.js';

export const selectorsCauses: CauseDefinition[] = [
  nodeSelectorUnmatched,
  selectorNamesTaint,
  nodeSelectorConflict,
  taintUntolerated,
];
