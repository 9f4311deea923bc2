import { found } from '../../../model/lookup.js';
import type { RawJob } from '../../../model/raw.js';
import { count, kinded, quote, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const jobFailed: CauseDefinition = {
  code: 'job-failed',
  meaning: 'The Job has passed its back-off limit or its deadline, and creates no more pods.',
  cure: 'Mend what made its pods fail, then create the Job again.',
  stages: ['not-created', 'finished'],
  async find({ record, lookup, namespace }) {
    if (record.owner?.kind !== 'Job' || record.phase === 'Succeeded') return undefined;
    const job = found(await lookup.get<RawJob>({ ...record.owner, namespace }));
    const failure = job?.status?.conditions?.find(
      ({ type, status }) => /^Fail(ed|ureTarget)$/.test(type) && status === 'True',
    );
    if (!job || !failure) return undefined;
    const { backoffLimit = 6, activeDeadlineSeconds = 0 } = job.spec ?? {};
    const reasons = new Map([
      ['BackoffLimitExceeded', say`its pods failed more often than its ${'backoffLimit'} of ${backoffLimit} allows`],
      ['DeadlineExceeded', say`it passed its deadline of ${count(activeDeadlineSeconds, 'second')}`],
    ]);
    const why = reasons.get(failure.reason ?? '') ?? quote(failure.message ?? failure.reason ?? '');
    return {
      summary: say`The Job has failed and creates no more pods: ${why}.`,
      chain: [
        say`${kinded(job)} is marked failed, with reason ${failure.reason ?? ''}.`,
        say`A failed Job is never resumed.`,
      ],
      proposals: [advise(say`Mend what made its pods fail, then create the Job again`)],
    };
  },
};
