import { timeOf } from '../../../model/raw.js';
import { duration, say } from '../../../model/text.js';
import { logCommand, logEvidence } from '../../facts/crash.js';
import { eventEvidence, statesOf } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const PATIENCE = 2 * 60_000;

export const sidecarNotStarted: CauseDefinition = {
  code: 'sidecar-not-started',
  meaning: 'A native sidecar runs, but has not passed its startup probe or hook, so the containers after it wait.',
  cure: 'Read its log. A mesh proxy usually waits for its control plane.',
  stages: ['starting'],
  async find(context) {
    const { pod, events, now } = context;
    const state = statesOf(pod).find(
      ({ role, status }) => role === 'sidecar' && status.state?.running && !status.started,
    );
    if (!state) return undefined;
    const { name, startupProbe } = state.container;
    const elapsed = now - (timeOf(state.status.state?.running?.startedAt) ?? now);
    const stuck = elapsed > PATIENCE || state.status.restartCount > 0;
    const check = startupProbe ? say`passed its startup probe` : say`finished starting`;
    const probe = events.find(({ message }) => message.startsWith('Startup probe'));
    return {
      waiting: stuck ? undefined : 'starting',
      summary: say`Sidecar ${name} is running but has not ${check}, and the main containers cannot start before it has.`,
      chain: [
        say`The kubelet starts the main containers only after every sidecar has started.`,
        say`Sidecar ${name} has run for ${duration(elapsed)} and has not ${check}.`,
      ],
      evidence: [...(probe ? [eventEvidence(probe)] : []), ...(await logEvidence(context, name))],
      proposals: stuck ? [advise(say`Read its log: ${logCommand(pod, name)}`)] : [],
    };
  },
};
