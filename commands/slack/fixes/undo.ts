import { submit } from '../../../src/jobs/fixes/authorise.js';
import { UNDO_ACTION } from '../../../src/slack/fixes/reports.js';
import { onFixButton } from './on-button.js';

export const undo = onFixButton(UNDO_ACTION, 'undo', submit);
