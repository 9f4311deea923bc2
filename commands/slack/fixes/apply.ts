import { submit } from '../../../src/bot/fixes/authorise.js';
import { APPLY_ACTION } from '../../../src/slack/offer.js';
import { onFixButton } from './on-button.js';

export const apply = onFixButton(APPLY_ACTION, 'apply', submit);
