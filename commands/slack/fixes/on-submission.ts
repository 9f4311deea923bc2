import type { ViewOutput, ViewSubmitAction } from '@slack/bolt';
import { z } from 'zod';
import type { Services } from '../../../src/bot/core/services.js';
import { authorise, LOST } from '../../../src/bot/fixes/authorise.js';
import { noticeModal } from '../../../src/bot/fixes/messages/modals.js';
import { refusalSentence } from '../../../src/bot/fixes/messages/refusal.js';
import { readPlace } from '../../../src/bot/fixes/places.js';
import type { FixRequest } from '../../../src/bot/fixes/request.js';
import { StateUnavailableError } from '../../../src/state/errors.js';
import type { Handler } from '../handler.js';

const Carried = z.object({ offer: z.string(), place: z.string() });

const NOWHERE = { channel: '', ts: '', responseUrl: '', private: true };

interface Submission {
  readonly callbackId: string;
  readonly action: FixRequest['action'];
  /** What the modal shows meanwhile. It stays open, since a refusal may have no other place to go. */
  readonly meanwhile: string;
  proceed(services: Services, request: FixRequest, view: ViewOutput, placeId: string): Promise<void>;
}

/** Acknowledges a modal's submission, and authorises it like a click. */
export function onFixSubmission({ callbackId, action, meanwhile, proceed }: Submission): Handler {
  return (app, services) =>
    app.view<ViewSubmitAction>(callbackId, async ({ ack, body, view }) => {
      await ack({ response_action: 'update', view: noticeModal(meanwhile) });
      const refusal = async () => {
        const carried = Carried.parse(JSON.parse(view.private_metadata));
        const place = await readPlace(services, carried.place);
        // A lost place is turned away, and audited, like a lost offer.
        const click = { action, user: body.user.id, offerId: place ? carried.offer : '', place: place ?? NOWHERE };
        return authorise(services, click, (request) => proceed(services, request, view, carried.place));
      };
      const turned = await refusal().catch((error: unknown) => ({
        reason: error instanceof StateUnavailableError ? error.message : LOST,
      }));
      if (turned) await services.slack.updateModal(view.id, noticeModal(refusalSentence(action, turned)));
    });
}
