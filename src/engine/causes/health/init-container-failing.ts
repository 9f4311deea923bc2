import type { CauseDefinition } from '../cause.js';
import { crashFinding, firstCrash } from './crash-finding.js';

export const initContainerFailing: CauseDefinition = {
  code: 'init-container-failing',
  meaning: 'An init container or a sidecar keeps failing, so the containers after it never start.',
  cure: 'Read its log, and mend what it complains of.',
  stages: ['starting'],
  find(context) {
    const crash = firstCrash(context, ({ role }) => role !== 'container');
    return crash && crashFinding(context, crash);
  },
};
