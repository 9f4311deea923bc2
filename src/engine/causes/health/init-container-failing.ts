import { say } from '../../../model/text.js';
import { crashesOf } from '../../facts/crash.js';
import type { CauseDefinition } from '../cause.js';
import { crashFinding } from './crash-finding.js';

export const initContainerFailing: CauseDefinition = {
  code: 'init-container-failing',
  meaning: 'An init container or a sidecar keeps failing, so the containers after it never start.',
  cure: 'Read its log, and mend what it complains of.',
  stages: ['starting'],
  async find(context) {
    const crash = crashesOf(context).find(({ role }) => role !== 'container');
    if (!crash) return undefined;
    const finding = await crashFinding(context, crash);
    return {
      ...finding,
      summary: say`${finding.summary} The main containers cannot start before it.`,
      chain: [say`The pod stays Pending until its init containers are done.`, ...finding.chain],
    };
  },
};
