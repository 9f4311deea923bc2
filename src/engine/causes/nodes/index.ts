import type { CauseDefinition } from '../cause.js';
import { drainBlocked } from './drain-blocked.js';
import { noNodes } from './no-nodes.js';
import { nodeCordoned } from './node-cordoned.js';
import { nodeLeaving } from './node-leaving.js';
import { nodeNotReady } from './node-not-ready.js';
import { nodeUnderPressure } from './node-under-pressure.js';
import { nodeUninitialized } from './node-uninitialized.js';
import { nodesRemoved } from './nodes-removed.js';

export const nodesCauses: CauseDefinition[] = [
  nodeNotReady,
  nodeLeaving,
  nodeUninitialized,
  nodeUnderPressure,
  drainBlocked,
  nodeCordoned,
  nodesRemoved,
  noNodes,
];
