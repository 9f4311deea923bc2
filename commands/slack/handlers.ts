import { allNodes } from './all-nodes.js';
import { claim } from './claim.js';
import { apply } from './fixes/apply.js';
import { askQuestion, confirmEntry, enterValue } from './fixes/question.js';
import { undo } from './fixes/undo.js';
import type { Handler } from './handler.js';
import { mention } from './mention.js';
import { pick } from './pick.js';
import { recheck } from './recheck.js';
import { snooze } from './snooze.js';
import { unsnooze } from './unsnooze.js';
import { whyPending } from './why-pending.js';

/** Every command and button. */
export const HANDLERS: readonly Handler[] = [
  // One per line.
  whyPending,
  mention,
  pick,
  recheck,
  allNodes,
  claim,
  snooze,
  unsnooze,
  apply,
  undo,
  askQuestion,
  enterValue,
  confirmEntry,
];
