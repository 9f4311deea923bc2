import { submit } from '../../../src/bot/fixes/authorise.js';
import { UNDO_ACTION } from '../../../src/bot/fixes/messages/reports.js';
import { onFixButton } from './on-button.js';

export const undo = onFixButton(UNDO_ACTION, 'undo', submit);
