import { crashesOf } from '../../facts/crash.js';
import type { CauseDefinition } from '../cause.js';
import { crashFinding } from './crash-finding.js';

export const crashLooping: CauseDefinition = {
  code: 'crash-looping',
  meaning: 'A container starts and then exits, again and again. The answer gives its exit code and restart count.',
  cure: 'Read the log of its previous run. Log lines are quoted only on request, since they may hold secrets.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const crash = crashesOf(context).find(({ role }) => role === 'container' || context.stage === 'unhealthy');
    return crash && crashFinding(context, crash);
  },
};
