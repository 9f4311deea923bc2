import { operatorsOf } from '../../access/operators.js';
import type { Diagnosis, Fix, Target } from '../../engine/index.js';
import type { Offer } from '../../slack/offer.js';
import type { WorkerServices } from '../core/services.js';
import { whyNotClickable } from './eligibility.js';
import { readRun } from './journal.js';
import { mayOfferPullRequest } from './pull-request/offer.js';
import { draftOffer, type OfferDraft, storeOffer } from './stored-offer.js';

/** Why nobody could apply the fix from Slack at present, as a clause. */
export function whyNoButton({ config, cluster }: WorkerServices, fix: Fix, draft: OfferDraft): string | undefined {
  const { operators, enabled } = config.remediation;
  if (!cluster.api) return 'this cluster is a saved copy, which cannot be changed';
  if (enabled && operators.length === 0) return 'no operators are configured (`remediation.operators`)';
  const objection = whyNotClickable(fix, config.remediation);
  if (objection) return objection;
  if (draft.namespaces.some((namespace) => operatorsOf(operators, cluster.name, namespace).length === 0)) {
    return 'no operator is configured for what this changes (`remediation.operators`)';
  }
  return cluster.health().stale ? 'the view of the cluster is stale' : undefined;
}

/** Stores the offer. A fix that is found again after it was applied has been reverted, and so is a new offer. */
export async function keepOffer(services: WorkerServices, draft: OfferDraft, { observedAt }: Diagnosis) {
  const runOf = (offer: string) => readRun(services, { offer, action: 'apply' });
  const offer = await storeOffer(services, draft, async (id) => {
    const run = await runOf(id);
    return run !== undefined && run.state !== 'writing' && run.at < Date.parse(observedAt);
  });
  return { id: offer.id, appliedBy: (await runOf(offer.id))?.request.person.id };
}

/** The same fix keeps its id from one call to the next. */
export function offerFixes(services: WorkerServices, target: Target, diagnosis: Diagnosis): Promise<Offer[]> {
  const offerFor = async (fix: Fix): Promise<Offer> => {
    if (fix.steps.length === 0 && !fix.question) return { fixId: fix.id, kind: 'none' };
    const draft = draftOffer(services.cluster.name, target, diagnosis, fix);
    const obstacle = whyNoButton(services, fix, draft);
    if (obstacle) return { fixId: fix.id, kind: 'none', reason: `No button: ${obstacle}.` };
    const { id, appliedBy } = await keepOffer(services, draft, diagnosis);
    if (appliedBy) return { fixId: fix.id, kind: 'applied', by: appliedBy };
    return { fixId: fix.id, kind: draft.question ? 'question' : 'apply', id };
  };
  const withPullRequest = async (fix: Fix): Promise<Offer> => {
    const offer = await offerFor(fix);
    const draft = draftOffer(services.cluster.name, target, diagnosis, fix);
    if (!mayOfferPullRequest(services, fix, draft)) return offer;
    return { ...offer, pullRequest: (await keepOffer(services, draft, diagnosis)).id };
  };
  return Promise.all(diagnosis.fixes.map(withPullRequest));
}
