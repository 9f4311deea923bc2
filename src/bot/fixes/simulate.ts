import { whyNotOperator } from '../../access/operators.js';
import type { Modal } from '../../slack/blocks.js';
import { defineJob } from '../core/job.js';
import { Refusal } from '../core/refusal.js';
import { explainFailure } from '../core/reply.js';
import type { WorkerServices } from '../core/services.js';
import { noticeModal, questionModal, resultModal } from './messages/modals.js';
import { whyNoButton } from './offer.js';
import { diagnoseFor, requireFreshCache } from './plan.js';
import type { FixRequest } from './request.js';
import { REQUEST_JOBS, verified } from './request.js';
import { draftOffer, offerIdFor } from './stored-offer.js';

async function tryEntry(services: WorkerServices, request: FixRequest, value: string, place: string): Promise<Modal> {
  const { offer: asked, person } = request;
  requireFreshCache(services);
  const entered = { id: asked.question?.id ?? '', value, asked: asked.id };
  const diagnosis =
    (await diagnoseFor(services, request, asked.target, { entered })) ??
    (await diagnoseFor(services, request, asked.subject, { entered }));
  const fix = diagnosis?.fixes.find(({ question }) => question?.id === entered.id);
  if (!diagnosis || !fix)
    throw new Refusal('The cluster has changed, and this question no longer arises. Use Re-check.');
  if (fix.question?.error || fix.proof === 'unproven') {
    return questionModal(asked, { offer: asked.id, place }, { value, problem: fix.question?.error ?? fix.outcome });
  }
  if (fix.steps.length === 0) return resultModal(fix, 'This change has to be made by hand.');
  const draft = { ...draftOffer(services.cluster.name, asked.target, diagnosis, fix), entered };
  const obstacle = whyNoButton(services, fix, draft);
  const refusal = obstacle
    ? `Make this change by hand: ${obstacle}.`
    : whyNotOperator(services.config.remediation, person, draft);
  return resultModal(fix, refusal ?? { offer: await offerIdFor(services, draft), place });
}

/** Simulates a person's answer to a fix's question, and shows the result in their modal. */
export const simulateEntry = defineJob({
  ...REQUEST_JOBS.simulate,
  async run(payload, services) {
    const request = verified(services, 'simulate', payload);
    if (!request.entry) return;
    const { value, viewId, placeId } = request.entry;
    const view = await tryEntry(services, request, value, placeId).catch((error: unknown) =>
      noticeModal(explainFailure(services, request.id, error)),
    );
    await services.slack.updateModal(viewId, view);
  },
});
