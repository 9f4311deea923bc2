import { randomUUID } from 'node:crypto';
import { membershipsOf, refusalOf } from '../../access/operators.js';
import { SlackFailure } from '../../slack/failure.js';
import { StateUnavailableError } from '../../state/errors.js';
import { admit } from '../answers/ask.js';
import { Refusal as OverTheRate } from '../core/audience.js';
import { clusterStatus } from '../core/heartbeat.js';
import { enqueue } from '../core/job.js';
import type { Services } from '../core/services.js';
import { audit } from './audit.js';
import type { Rebuff } from './messages/refusal.js';
import type { StoredOffer } from './offers.js';
import type { FixRequest, Place } from './request.js';
import { REQUEST_JOBS } from './specs.js';
import { storesOf } from './stores.js';

/** A click or a submission, as Slack reported it. */
export interface Click {
  readonly action: FixRequest['action'];
  readonly user: string;
  readonly offerId: string;
  readonly place: Place;
}

export interface Turned extends Rebuff {
  /** The button is no longer on record. */
  readonly lost?: boolean;
}

export const LOST = 'This button is no longer on record. Use Re-check, or ask again, for a fresh diagnosis.';

async function identify({ config, slack }: Services, user: string, offer: StoredOffer) {
  const [{ name, guest, outsider }, { slackGroups, unread }] = await Promise.all([
    slack.person(user),
    membershipsOf(config.remediation.operators, user, slack),
  ]);
  if (outsider) return 'People from outside this organisation may not apply or undo fixes.';
  if (guest) return 'Guests may not apply or undo fixes.';
  const person = { id: user, name, slackGroups };
  const refusal = refusalOf(config.remediation, person, offer);
  if (!refusal) return person;
  return unread.length > 0 ? `${refusal} Slack did not say who is in the user group \`${unread[0]}\`.` : refusal;
}

/**
 * The door through which every click and submission goes. If the person may act on the offer, `proceed` gets their
 * request. Otherwise the attempt is audited, and the result says what to tell them.
 */
export async function authorise(
  services: Services,
  { action, user, offerId, place }: Click,
  proceed: (request: FixRequest) => Promise<void>,
): Promise<Turned | undefined> {
  let offer: StoredOffer | undefined;
  let handedOver = false;
  const turn = async (outcome: 'refused' | 'failed', turned: Turned, id: string = randomUUID()) => {
    const attempt = { id, action, place, offer, person: { id: user } };
    const recorded = audit(services, attempt, outcome, turned.reason).catch(() => {});
    // A store that has just failed would keep the person waiting as long again.
    if (outcome === 'refused') await recorded;
    return turned;
  };
  try {
    await admit(services, user);
    offer = await storesOf(services).offers.read(offerId);
    if (!offer) return await turn('refused', { reason: LOST, lost: true });
    const person = await identify(services, user, offer);
    if (typeof person === 'string') return await turn('refused', { reason: person });
    const { state, since } = await clusterStatus(services, offer.cluster);
    if (state === 'silent' && since !== undefined) {
      return await turn('refused', { reason: `No worker is serving the cluster \`${offer.cluster}\` at present.` });
    }
    handedOver = true;
    await proceed({ id: randomUUID(), action, place, issuedAt: services.clock.now(), person, offer });
    return undefined;
  } catch (error) {
    if (error instanceof OverTheRate) {
      services.log.info({ audit: { user, channel: place.channel, action, outcome: 'refused' } }, error.message);
      // One record a minute, so that nobody can flood the audit records.
      const minute = Math.floor(services.clock.now() / 60_000);
      return turn('refused', { reason: error.message }, `over-the-rate/${user}/${minute}`);
    }
    if (error instanceof StateUnavailableError)
      return turn('failed', { reason: error.message, inDoubt: handedOver && action !== 'simulate' });
    if (error instanceof SlackFailure)
      return turn('failed', { reason: `A call to Slack failed (\`${error.code}\`). Try again.` });
    services.log.error({ err: error }, 'A click on a fix could not be handled.');
    return turn('failed', { reason: 'The bot ran into an error, which is in its log.' });
  }
}

/** Signs a request and hands it to the workers of its cluster. */
export function submit(services: Services, request: FixRequest): Promise<void> {
  const job = REQUEST_JOBS[request.action];
  return enqueue(services, job, request.offer.cluster, storesOf(services).signer.sign(job.name, request));
}
