import { operatorsOf, whoMayChange, whyNotOperator } from '../../access/operators.js';
import type { Block, Control } from '../../slack/blocks.js';
import { modal, notice } from '../../slack/blocks.js';
import { membershipOf } from '../core/audience.js';
import { clusterStatus } from '../core/heartbeat.js';
import { Refusal } from '../core/refusal.js';
import { explainFailure, type ReplyTarget, replyOrRetry } from '../core/reply.js';
import type { Services } from '../core/services.js';
import { audit } from './audit.js';
import { readRun } from './journal.js';
import { helpBlocks, recheckIn, refusalMessage } from './messages/reports.js';
import { type FixRequest, MaybeQueued, type Place, readPlace } from './request.js';
import { readOffer, type StoredOffer } from './stored-offer.js';

/** A click on a fix's button, or a submission of its modal. */
export interface FixClick {
  readonly action: FixRequest['action'];
  readonly origin: ReplyTarget;
  readonly offerId: string;
  /** A button's, with which a modal can be opened. */
  readonly triggerId?: string;
  /** For a submission, the id under which the place of the first click is kept. */
  readonly place: Place | string;
}

async function recordsOf(services: Services, { offerId, place }: FixClick) {
  return {
    offer: await readOffer(services, offerId),
    place: typeof place === 'string' ? await readPlace(services, place) : place,
  };
}

async function operatorFor(services: Services, { origin: { user }, place }: FixClick, offer: StoredOffer) {
  const { remediation } = services.config;
  // Slack limits reads of user groups, so only those that bear on the offer are read. An entered value may reach further.
  const entries =
    typeof place === 'string'
      ? remediation.operators
      : offer.namespaces.flatMap((namespace) => operatorsOf(remediation.operators, offer.cluster, namespace));
  const [{ name, guest, outsider }, { slackGroups, unread }] = await Promise.all([
    services.slack.person(user),
    membershipOf(services, user, entries),
  ]);
  if (guest || outsider) throw new Refusal('Guests may not apply or undo fixes.');
  const person = { id: user, name, slackGroups };
  const refusal = whyNotOperator(remediation, person, offer);
  if (!refusal) return person;
  throw new Refusal(
    unread[0] ? `${refusal} Slack did not say who is in the user group \`${unread[0]}\`.` : refusal,
    'not-operator',
  );
}

/** The request that a click stands for, if the person may make it. Throws a `Refusal`. */
export async function authorise(services: Services, click: FixClick): Promise<FixRequest> {
  const { action, origin } = click;
  const { offer, place } = await recordsOf(services, click);
  if (!offer || !place) {
    throw new Refusal('This button is no longer on record. Use Re-check, or ask again, for a fresh diagnosis.', 'lost');
  }
  const person = await operatorFor(services, click, offer);
  const { state, since } = await clusterStatus(services, offer.cluster);
  if (state === 'silent' && since !== undefined) {
    throw new Refusal(`No worker is serving the cluster \`${offer.cluster}\` at present.`);
  }
  return { id: origin.id, action, place, issuedAt: origin.at, person, offer };
}

async function helpFor(services: Services, action: FixClick['action'], offer: StoredOffer): Promise<Block[]> {
  const operators = whoMayChange(services.config.remediation.operators, offer.cluster, offer.namespaces);
  const isOpen = action === 'apply' && !(await readRun(services, { offer: offer.id, action }));
  return helpBlocks(operators, (isOpen && offer.commands) || []);
}

/** Audits a click that led to no job, and tells the person why. */
export async function denyClick(services: Services, click: FixClick, error: unknown): Promise<void> {
  const { action, origin } = click;
  const reason = explainFailure(services, origin.id, error);
  // Not the request's own id: a job that was queued after all would take that record for its refusal.
  const attempt = { id: `${origin.id}/denied`, action, person: { id: origin.user }, place: origin };
  let [to, help]: [ReplyTarget, Block[]] = [origin, []];
  let recheck: Control | undefined;
  if (!(error instanceof Refusal)) {
    // Not awaited: a store that has just failed would keep the person waiting as long again.
    audit(services, attempt, 'failed', reason).catch(() => {});
  } else if (error.kind === 'over-rate') {
    services.log.info({ audit: { user: origin.user, channel: origin.channel, action, outcome: 'refused' } }, reason);
    // One record a minute, so that nobody can flood the audit records.
    const id = `over-the-rate/${origin.user}/${Math.floor(origin.at / 60_000)}`;
    await audit(services, { ...attempt, id }, 'refused', reason).catch(() => {});
  } else {
    const { offer, place } = await recordsOf(services, click);
    await audit(services, { ...attempt, offer, place: place ?? origin }, 'refused', reason).catch(() => {});
    if (error.kind === 'lost') recheck = recheckIn(place);
    if (error.kind === 'not-operator' && offer) help = await helpFor(services, action, offer);
    // A modal that has closed leaves only the place where it was opened.
    if (!origin.channel) to = { ...origin, ...place };
  }
  const doubt = `${reason} Your click may still go through; if it does, the bot says so here. Clicking again is safe.`;
  const message = error instanceof MaybeQueued ? notice(doubt) : refusalMessage(action, reason, recheck, help);
  // A private reply to a message outside a thread lands at the channel's end, which may be far from the button.
  if (help.length > 0 && click.triggerId && origin.threadTs === origin.ts) {
    await services.slack.openModal(click.triggerId, modal('Ask an operator', message.blocks)).catch(() => {});
  }
  await replyOrRetry(services, to, message);
}
