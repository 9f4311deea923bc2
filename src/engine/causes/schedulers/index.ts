import type { CauseDefinition } from '../cause.js';
import { extenderBlocks } from './extender-blocks.js';
import { schedulerAbsent } from './scheduler-absent.js';
import { schedulerDown } from './scheduler-down.js';
import { schedulerSilent } from './scheduler-silent.js';
import { storkEvicts } from './stork-evicts.js';
import { storkLocalOnly } from './stork-local-only.js';
import { storkStorageOffline } from './stork-storage-offline.js';

export const schedulersCauses: CauseDefinition[] = [
  schedulerAbsent,
  schedulerDown,
  schedulerSilent,
  extenderBlocks,
  storkStorageOffline,
  storkLocalOnly,
  storkEvicts,
];
