import { sharingOf } from '../../access/sharing.js';
import type { Message } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import type { Services } from '../core/services.js';
import type { Place } from './request.js';

/** Only the person who clicked sees it: beside the clicked message where Slack allows that. */
export async function whisper({ slack }: Services, user: string, place: Place, message: Message): Promise<void> {
  const viaClick = () => slack.respond(place.responseUrl, message);
  const viaChannel = () => slack.ephemeral(place.channel, user, message, { threadTs: place.threadTs });
  const [first, second] = place.threadTs ? [viaChannel, viaClick] : [viaClick, viaChannel];
  await first().catch((error: unknown) => {
    if (!(error instanceof SlackFailure)) throw error;
    return second();
  });
}

/** What a report needs in order to be posted once: its marker, and since when an earlier try may have landed. */
export interface Once {
  readonly marker: string;
  readonly doubtSince?: number;
}

export async function postOnce(
  { slack }: Services,
  channel: string,
  threadTs: string,
  message: Message,
  { marker, doubtSince }: Once,
) {
  const earlier = doubtSince ? await slack.findMarker(channel, marker, { since: doubtSince, threadTs }) : undefined;
  if (earlier?.status !== 'found') await slack.post(channel, message, { priority: 'person', threadTs, marker });
}

/** In the thread of the clicked message; where that cannot be, as publicly as that message was. */
export async function reply(
  services: Services,
  user: string,
  place: Place,
  message: Message,
  once: Once,
): Promise<void> {
  const { config, slack } = services;
  if (place.private || (await sharingOf(config, place.channel, slack)) === 'refused') {
    return whisper(services, user, place, message);
  }
  await postOnce(services, place.channel, place.threadTs ?? place.ts, message, once).catch((error: unknown) => {
    if (!failedWith(error, 'not-in-channel', 'parent-gone', 'rejected')) throw error;
    return slack.respond(place.responseUrl, message, { inChannel: true });
  });
}

/** An answer that went through a response URL can be edited only through one. */
export async function replaceClicked({ slack }: Services, place: Place, message: Message): Promise<void> {
  const viaClick = () => slack.respond(place.responseUrl, message, { replace: true, inChannel: !place.private });
  if (place.private) return viaClick();
  await slack.update(place, message, { priority: 'person' }).catch((error: unknown) => {
    if (!(error instanceof SlackFailure) || error.passing) throw error;
    return viaClick();
  });
}
