import { quote, say } from '../../../model/text.js';
import { crashesOf } from '../../facts/crash.js';
import type { CauseDefinition } from '../cause.js';
import { crashFinding } from './crash-finding.js';
import { afterFailure } from './failure.js';

export const podFailed: CauseDefinition = {
  code: 'pod-failed',
  meaning: 'The pod has ended in failure: a container exited with an error, or a deadline passed.',
  cure: "Read the container's log.",
  stages: ['finished'],
  async find(context) {
    const { phase, reason, message } = context.pod.status ?? {};
    if (phase !== 'Failed') return undefined;
    const crash = crashesOf(context).find(({ exit }) => exit?.exitCode !== 0);
    if (crash && !reason) {
      const finding = await crashFinding(context, crash);
      return { ...finding, chain: [afterFailure(context), ...finding.chain] };
    }
    const why = message ?? reason;
    return {
      summary: why
        ? say`The pod has failed: ${quote(why)}.`
        : say`The pod has failed, and its status does not say why.`,
      chain: [afterFailure(context), ...(reason ? [say`Its status gives the reason ${reason}.`] : [])],
    };
  },
};
