import { z } from 'zod';
import { authorise, denyClick, type FixClick } from '../../src/bot/fixes/authorise.js';
import { CONFIRM_VIEW, ENTRY, noticeModal, QUESTION_VIEW, questionModal } from '../../src/bot/fixes/messages/modals.js';
import { type FixRequest, keepPlace, Place, submit } from '../../src/bot/fixes/request.js';
import { APPLY_ACTION, QUESTION_ACTION, UNDO_ACTION } from '../../src/slack/offer.js';
import { type Click, onClick, onSubmission, parseCarried, type Submission } from './gate.js';

type Action = FixRequest['action'];

const Carried = z.object({ offer: z.string(), place: z.string() });

function fixClickOf(action: Action, interaction: Click | Submission): FixClick {
  const { origin } = interaction;
  if ('view' in interaction) {
    const { offer, place } = parseCarried(Carried, interaction.view.private_metadata);
    return { action, origin, offerId: offer, place };
  }
  return {
    action,
    origin,
    offerId: interaction.value,
    triggerId: interaction.triggerId,
    place: Place.parse({ ...origin, message: interaction.message }),
  };
}

/** What the gate needs for a fix's button or modal: only an operator proceeds, and every other attempt is audited. */
export function forOperators<T extends Click | Submission>(
  action: Action,
  proceed: (interaction: T, request: FixRequest) => Promise<void> = ({ services }, request) =>
    submit(services, request),
) {
  return [
    async (interaction: T) =>
      proceed(interaction, await authorise(interaction.services, fixClickOf(action, interaction))),
    async (interaction: T, error: unknown) => denyClick(interaction.services, fixClickOf(action, interaction), error),
  ] as const;
}

export const apply = onClick(APPLY_ACTION, ...forOperators('apply'));

export const undo = onClick(UNDO_ACTION, ...forOperators('undo'));

export const askQuestion = onClick(
  QUESTION_ACTION,
  ...forOperators<Click>('simulate', async ({ services, triggerId }, { id, offer, place }) => {
    await keepPlace(services, id, place);
    await services.slack.openModal(triggerId, questionModal(offer, { offer: offer.id, place: id }));
  }),
);

/** Hands a worker what was typed into a question's modal. */
export function submitEntry({ services, view }: Submission, request: FixRequest): Promise<void> {
  const value = view.state.values[ENTRY.block]?.[ENTRY.action]?.value?.trim() ?? '';
  const placeId = parseCarried(Carried, view.private_metadata).place;
  return submit(services, { ...request, entry: { value, viewId: view.id, placeId } });
}

export const enterValue = onSubmission(
  QUESTION_VIEW,
  noticeModal('Simulating your value…'),
  ...forOperators('simulate', submitEntry),
);

export const confirmEntry = onSubmission(CONFIRM_VIEW, undefined, ...forOperators('apply'));
