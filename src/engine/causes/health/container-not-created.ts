import { containerFault } from '../../facts/kubelet/faults.js';
import type { CauseDefinition } from '../cause.js';
import { refusalFinding } from './crash-finding.js';

export const containerNotCreated: CauseDefinition = {
  code: 'container-not-created',
  meaning:
    'The kubelet or the runtime cannot create a container: it has no command, or a `subPath`, a variable or a security setting is of no use.',
  cure: 'Correct the setting that the answer names. A message that is not understood is quoted.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const fault = containerFault(context, 'not-created');
    return fault && refusalFinding(context, fault);
  },
};
