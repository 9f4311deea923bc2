import { HostUnavailableError } from '../../../gitops/hosts/host.js';
import { baseOf, describeFile, editId, openPullRequest, stepsAfterSync } from '../../../gitops/pull-request.js';
import { differences } from '../../../model/difference.js';
import { identityOf, refOf } from '../../../model/reference.js';
import { inert, render } from '../../../model/text.js';
import { RetryAfter, StateUnavailableError } from '../../../state/errors.js';
import { withSnapshot } from '../../core/diagnose.js';
import { defineJob, enqueue, withLocks } from '../../core/job.js';
import { Refusal } from '../../core/refusal.js';
import { explainFailure, replyPrivately } from '../../core/reply.js';
import type { WorkerServices } from '../../core/services.js';
import { audit, readAudit } from '../audit.js';
import { existingMessage } from '../messages/pull-request.js';
import { baselineOf } from '../progress.js';
import { turnDown } from '../report.js';
import { type FixRequest, REQUEST_JOBS, REQUEST_LIFE_MS, replyTargetOf, verified } from '../request.js';
import { digestOf } from '../signer.js';
import { type FreshFix, freshFix, type Prepared, withEdit } from './prepare.js';
import { FOLLOW_PULL_REQUEST, lockOfFollowed, readFollowed, saveFollowed } from './record.js';

const OUTAGE_RETRY_MS = 2000;

async function open(services: WorkerServices, request: FixRequest, fresh: FreshFix, { edit, clone, notes }: Prepared) {
  const { cluster, clock, features } = services;
  const { offer, person } = request;
  const { diagnosis, fix, reported, viewer } = fresh;
  const base = baseOf(clone);
  // A head that has moved does no harm as long as the edit, proven again on it, is the one that was shown.
  if (editId(edit, clone) !== offer.edit) {
    throw new Refusal(
      `The branch \`${inert(base)}\` has moved, and the edit is no longer the one that you saw; click again to see the new one.`,
    );
  }
  const { subject } = offer;
  const pull = await openPullRequest(edit, clone, {
    workload: `${subject.kind} ${subject.namespace}/${subject.name}`,
    problem: diagnosis.summary,
    fix: fix.title,
    outcome: [fix.outcome, ...fix.sideEffects].join(' '),
    notes,
    requestedBy: `${inert(person.name)} (Slack user ${person.id}), on the cluster ${cluster.name}`,
  });
  const id = digestOf([cluster.name, identityOf(subject), clone.url, pull.number]);
  const followed = await withLocks(services, [lockOfFollowed(id)], async () => {
    const known = await readFollowed(services, id);
    if (pull.state !== 'open' || (known && known.state !== 'over')) return known;
    const record = {
      request,
      repository: clone.url,
      base,
      number: pull.number,
      url: pull.url,
      edited: edit.files.map(({ path, keys }) => render(describeFile(path, keys))),
      expected: (reported.atSource ?? []).flatMap(({ before, after }) =>
        differences(before, after).map(({ path, after: value }) => ({ object: refOf(before), path: [...path], value })),
      ),
      steps: stepsAfterSync(reported).map((step) => render(step, viewer)),
      state: 'open' as const,
      at: clock.now(),
      ...(await withSnapshot(services, (snapshot) => baselineOf(subject, snapshot))),
      thread: (await features.findThread(services, subject))?.id,
      reports: {},
    };
    await saveFollowed(services, id, record);
    return record;
  });
  if (followed) await enqueue(services, FOLLOW_PULL_REQUEST, cluster.name, { id }, { dedupeKey: id });
  if (followed?.request.id === request.id) return audit(services, request, 'proposed', pull.url);
  await audit(services, request, 'refused', `It has a pull request already: ${pull.url}`);
  await replyPrivately(services, replyTargetOf(request), existingMessage(pull));
}

/** Opens the pull request that a person has seen and confirmed. It may run twice: the Git host is its journal. */
export const proposeFix = defineJob({
  ...REQUEST_JOBS.propose,
  async run(payload, services, { isLastAttempt }) {
    const request = verified(services, 'propose', payload);
    try {
      if (await readAudit(services, request.id)) return;
      if (services.clock.now() - request.issuedAt > REQUEST_LIFE_MS)
        throw new Refusal('The click waited too long for a worker.');
      const fresh = await freshFix(services, request, request.offer.entered);
      await withEdit(services, fresh, (prepared) => open(services, request, fresh, prepared));
    } catch (error) {
      if (error instanceof StateUnavailableError) throw new RetryAfter(OUTAGE_RETRY_MS);
      if (error instanceof Refusal) return turnDown(services, request, 'refused', error.message);
      if (isLastAttempt && !(error instanceof RetryAfter)) {
        const reason =
          error instanceof HostUnavailableError ? error.message : explainFailure(services, request.id, error);
        await turnDown(services, request, 'failed', `${reason} Clicking again is safe.`);
      }
      throw error;
    }
  },
});
