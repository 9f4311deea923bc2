import { claim, release, snooze, unsnooze } from './alert-buttons.js';
import { allNodes } from './all-nodes.js';
import { apply, askQuestion, confirmEntry, enterValue, undo } from './fixes.js';
import type { Handler } from './gate.js';
import { directMessage, mention } from './mention.js';
import { pick } from './pick.js';
import { confirmEdit, enterValueForEdit, showEdit } from './pull-request.js';
import { recheck } from './recheck.js';
import { shortcut } from './shortcut.js';
import { whyPending } from './why-pending.js';

/** Every command and button. */
export const HANDLERS: readonly Handler[] = [
  // One per line.
  whyPending,
  mention,
  directMessage,
  shortcut,
  pick,
  recheck,
  allNodes,
  claim,
  release,
  snooze,
  unsnooze,
  apply,
  undo,
  askQuestion,
  enterValue,
  confirmEntry,
  showEdit,
  enterValueForEdit,
  confirmEdit,
];
