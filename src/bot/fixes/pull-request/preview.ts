import { HostUnavailableError } from '../../../gitops/hosts/host.js';
import { baseOf, changedLines, editId, existingRequest } from '../../../gitops/pull-request.js';
import type { Modal } from '../../../slack/blocks.js';
import { defineJob } from '../../core/job.js';
import { Refusal } from '../../core/refusal.js';
import { explainFailure } from '../../core/reply.js';
import type { WorkerServices } from '../../core/services.js';
import { audit } from '../audit.js';
import { existingModal, previewModal, pullRequestNotice, pullRequestQuestion } from '../messages/pull-request.js';
import { type FixRequest, REQUEST_JOBS, verified } from '../request.js';
import { draftOffer, offerIdFor } from '../stored-offer.js';
import { freshFix, withEdit } from './prepare.js';

async function preview(services: WorkerServices, request: FixRequest, value: string, place: string): Promise<Modal> {
  const { offer } = request;
  const entered = offer.question ? { id: offer.question.id, value, asked: offer.id } : offer.entered;
  const fresh = await freshFix(services, request, entered);
  const { diagnosis, fix } = fresh;
  if (fix.question?.error)
    return pullRequestQuestion(offer, { offer: offer.id, place }, { value, problem: fix.question.error });
  return withEdit(services, fresh, async ({ edit, clone, notes }) => {
    const base = baseOf(clone);
    const { known } = await existingRequest(edit, clone);
    if (known) return existingModal(known);
    const { question: _, ...draft } = draftOffer(services.cluster.name, offer.target, diagnosis, fix);
    const id = await offerIdFor(services, { ...draft, entered, edit: editId(edit, clone) });
    return previewModal(
      { fix, repository: clone.url, base, files: edit.files, lines: changedLines(edit), notes },
      { offer: id, place },
    );
  });
}

/** Finds the edit for a fix, and shows it in the person's modal. It pushes nothing. */
export const previewPullRequest = defineJob({
  ...REQUEST_JOBS.preview,
  async run(payload, services) {
    const request = verified(services, 'preview', payload);
    if (!request.entry) return;
    const { value, viewId, placeId } = request.entry;
    const view = await preview(services, request, value, placeId).catch(async (error: unknown) => {
      const reason =
        error instanceof HostUnavailableError
          ? `${error.message} Try again.`
          : explainFailure(services, request.id, error);
      await audit(services, request, error instanceof Refusal ? 'refused' : 'failed', reason);
      return pullRequestNotice(`No pull request was opened. ${reason}`);
    });
    await services.slack.updateModal(viewId, view);
  },
});
