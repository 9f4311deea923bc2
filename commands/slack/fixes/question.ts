import { submit } from '../../../src/bot/fixes/authorise.js';
import { CONFIRM_VIEW, ENTRY, QUESTION_VIEW, questionModal } from '../../../src/bot/fixes/messages/modals.js';
import { keepPlace } from '../../../src/bot/fixes/places.js';
import { QUESTION_ACTION } from '../../../src/slack/offer.js';
import { onFixButton } from './on-button.js';
import { onFixSubmission } from './on-submission.js';

export const askQuestion = onFixButton(
  QUESTION_ACTION,
  'simulate',
  async (services, { id, offer, place }, triggerId) => {
    await keepPlace(services, id, place);
    await services.slack.openModal(triggerId, questionModal(offer, { offer: offer.id, place: id }));
  },
);

export const enterValue = onFixSubmission({
  callbackId: QUESTION_VIEW,
  action: 'simulate',
  meanwhile: 'Simulating your value…',
  proceed(services, request, view, placeId) {
    const value = view.state.values[ENTRY.block]?.[ENTRY.action]?.value?.trim() ?? '';
    return submit(services, { ...request, entry: { value, viewId: view.id, placeId } });
  },
});

export const confirmEntry = onFixSubmission({
  callbackId: CONFIRM_VIEW,
  action: 'apply',
  meanwhile: 'The fix is being checked again and applied. The result appears with the message that you clicked.',
  proceed: submit,
});
