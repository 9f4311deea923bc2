import { duration, quote, say } from '../../../model/text.js';
import { endingOf } from '../../facts/kubelet/ending.js';
import { containerFaultsOf } from '../../facts/kubelet/faults.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { crashFinding, firstCrash } from './crash-finding.js';
import { afterFailure } from './failure.js';

export const podFailed: CauseDefinition = {
  code: 'pod-failed',
  meaning: 'The pod has ended in failure: a container exited with an error, or a deadline passed.',
  cure: "Read the container's log.",
  stages: ['finished'],
  async find(context) {
    const ending = endingOf(context.pod);
    if (ending !== 'failed' && ending !== 'stopped') return undefined;
    const crash = firstCrash(context);
    if (crash) {
      const finding = await crashFinding(context, crash);
      return { ...finding, chain: [afterFailure(context), ...finding.chain] };
    }
    if (containerFaultsOf(context).length > 0 || context.record.terminating) return undefined;
    const { reason, message = reason } = context.pod.status ?? {};
    const { activeDeadlineSeconds } = context.pod.spec;
    const limit = reason === 'DeadlineExceeded' && activeDeadlineSeconds;
    const summary = message
      ? say`The pod has failed: ${quote(message)}.`
      : say`The pod has failed, and its status does not say why.`;
    return {
      summary: limit
        ? say`The pod was stopped at its deadline: ${'activeDeadlineSeconds'} allows it ${duration(limit * 1000)}.`
        : summary,
      chain: [afterFailure(context), ...(limit && message ? [say`The kubelet says ${quote(message)}.`] : [])],
      proposals: limit ? [advise(say`Raise ${'activeDeadlineSeconds'}, or find out why the pod takes longer`)] : [],
    };
  },
};
