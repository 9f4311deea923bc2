import type { CauseDefinition } from '../cause.js';
import { crashFinding, firstCrash } from './crash-finding.js';

export const crashLooping: CauseDefinition = {
  code: 'crash-looping',
  meaning:
    'A container exits again and again, or its program cannot be started. The answer gives the exit code, or the command or mount that is at fault.',
  cure: 'Read the log of its previous run. Log lines are quoted only on request, since they may hold secrets.',
  stages: ['starting', 'unhealthy', 'running'],
  find(context) {
    const crash = firstCrash(context, ({ role }) => role === 'container' || context.stage !== 'starting');
    return crash && crashFinding(context, crash);
  },
};
