import { labelOf } from '../../../model/labels.js';
import { HOSTNAME_LABEL } from '../../../model/node.js';
import { classNameOf } from '../../filters/claims.js';
import { editTemplate, type Proposal } from '../../proposal.js';
import { named, say } from '../../text.js';
import type { CauseDefinition } from '../cause.js';
import { troubles } from './troubles.js';
import { claimFinding } from './words.js';

function selectInstead(hostname: string): Proposal {
  return {
    title: say`Replace ${'nodeName'} with the selector ${`${HOSTNAME_LABEL}: ${hostname}`}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        delete spec.nodeName;
        spec.nodeSelector = { ...spec.nodeSelector, [HOSTNAME_LABEL]: hostname };
      }),
    ],
  };
}

export const nodeNameSkipsBinding: CauseDefinition = {
  code: 'node-name-skips-binding',
  meaning: 'The pod sets `nodeName` and so skips the scheduler, for which its `WaitForFirstConsumer` claim waits.',
  cure: 'Pin the pod with a `nodeSelector` on `kubernetes.io/hostname` instead.',
  stages: ['starting'],
  async find(investigation) {
    const [trouble] = await troubles(investigation, 'scheduler-skipped');
    if (!trouble) return undefined;
    const { claim } = trouble;
    const nodeName = investigation.pod.spec.nodeName ?? '';
    const hostname = labelOf(investigation.snapshot.node(nodeName)?.labels, HOSTNAME_LABEL);
    return claimFinding(investigation, claim, {
      root: undefined,
      summary: say`The pod sets ${'nodeName'} and so skips the scheduler, but claim ${named(claim)} is ${'WaitForFirstConsumer'}: it gets a volume only when the scheduler picks a node.`,
      links: [
        say`Its class ${classNameOf(claim)} has ${'volumeBindingMode: WaitForFirstConsumer'}, so it waits for the scheduler.`,
        say`The scheduler never sees a pod that is created with ${`nodeName: ${nodeName}`}.`,
      ],
      proposals: hostname ? [selectInstead(hostname)] : [],
    });
  },
};
