import {
  PULL_REQUEST_QUESTION_VIEW,
  PULL_REQUEST_VIEW,
  pullRequestQuestion,
  SEARCHING,
} from '../../src/bot/fixes/messages/pull-request.js';
import { keepPlace, submit } from '../../src/bot/fixes/request.js';
import { PULL_REQUEST_ACTION } from '../../src/slack/offer.js';
import { forOperators, submitEntry } from './fixes.js';
import { type Click, onClick, onSubmission, type Submission } from './gate.js';

export const showEdit = onClick(
  PULL_REQUEST_ACTION,
  ...forOperators<Click>('preview', async ({ services, triggerId }, request) => {
    const { id, offer, place } = request;
    await keepPlace(services, id, place);
    const first = offer.question ? pullRequestQuestion(offer, { offer: offer.id, place: id }) : SEARCHING;
    const viewId = await services.slack.openModal(triggerId, first);
    if (!offer.question) await submit(services, { ...request, entry: { value: '', viewId, placeId: id } });
  }),
);

export const enterValueForEdit = onSubmission(
  PULL_REQUEST_QUESTION_VIEW,
  SEARCHING,
  ...forOperators<Submission>('preview', submitEntry),
);

export const confirmEdit = onSubmission(PULL_REQUEST_VIEW, undefined, ...forOperators('propose'));
