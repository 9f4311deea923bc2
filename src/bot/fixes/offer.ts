import { operatorsOf } from '../../access/operators.js';
import type { Diagnosis, Fix, Target } from '../../engine/index.js';
import type { Offer } from '../../slack/offer.js';
import type { WorkerServices } from '../core/services.js';
import { whyAnswerIsByHand, whyNotClickable } from './eligibility.js';
import { mayOfferPullRequest } from './pull-request/offer.js';
import { draftOffer, type OfferDraft, offerIdFor } from './stored-offer.js';

/** Why nobody could click on any fix of this workload at present, as a clause. */
function whyNobody({ config, cluster }: WorkerServices, draft: OfferDraft): string | undefined {
  const { operators, enabled } = config.remediation;
  if (!cluster.api) return 'this cluster is a saved copy, which cannot be changed';
  if (!enabled) return 'applying fixes is switched off';
  if (operators.length === 0) return 'no operators are configured (`remediation.operators`)';
  if (draft.namespaces.some((namespace) => operatorsOf(operators, cluster.name, namespace).length === 0)) {
    return 'no operator is configured for what this changes (`remediation.operators`)';
  }
  return cluster.health().stale ? 'the view of the cluster is stale' : undefined;
}

/** Why this fix cannot be applied from Slack at present, as a clause. */
export function whyNoButton(services: WorkerServices, fix: Fix, draft: OfferDraft): string | undefined {
  return whyNobody(services, draft) ?? whyNotClickable(fix, services.config.remediation);
}

/** The same fix keeps its id from one call to the next. */
export function offerFixes(services: WorkerServices, target: Target, diagnosis: Diagnosis): Promise<Offer[]> {
  const offerFor = async (fix: Fix): Promise<Offer> => {
    if (fix.steps.length === 0 && !fix.question) return { fixId: fix.id, kind: 'none' };
    const draft = draftOffer(services.cluster.name, target, diagnosis, fix);
    const obstacle = whyNoButton(services, fix, draft);
    if (draft.question && !whyNobody(services, draft)) {
      const byHand = obstacle ?? whyAnswerIsByHand(draft.question.id, draft.subject, services.config.remediation);
      const id = await offerIdFor(services, { ...draft, question: { ...draft.question, byHand } });
      return { fixId: fix.id, kind: 'question', id, byHand };
    }
    if (obstacle) return { fixId: fix.id, kind: 'none', reason: `No button: ${obstacle}.` };
    return { fixId: fix.id, kind: 'apply', id: await offerIdFor(services, draft) };
  };
  const withPullRequest = async (fix: Fix): Promise<Offer> => {
    const offer = await offerFor(fix);
    const draft = draftOffer(services.cluster.name, target, diagnosis, fix);
    if (!mayOfferPullRequest(services, fix, draft)) return offer;
    return { ...offer, pullRequest: await offerIdFor(services, draft) };
  };
  return Promise.all(diagnosis.fixes.map(withPullRequest));
}
