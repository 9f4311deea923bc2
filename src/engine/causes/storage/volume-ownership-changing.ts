import { count, duration, NOTHING, say } from '../../../model/text.js';
import { volumeFault } from '../../facts/kubelet/setup.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import type { Proposal } from '../../proposals/proposal.js';
import { editTemplate } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** Millions of files take about this long. */
const PATIENCE = 20 * 60_000;

const onlyOnMismatch: Proposal = {
  title: say`Set ${'fsGroupChangePolicy: OnRootMismatch'}, so that later starts skip the change`,
  fidelity: 'adds',
  changes: [
    editTemplate(({ spec }) => {
      spec.securityContext = { ...spec.securityContext, fsGroupChangePolicy: 'OnRootMismatch' };
    }),
  ],
  assumption: say`It assumes that the volume's top folder already has that group, from an earlier start.`,
  warnings: [say`If it has not, the new pod begins the change again.`],
};

export const volumeOwnershipChanging: CauseDefinition = {
  code: 'volume-ownership-changing',
  meaning: "The pod sets `fsGroup`, and the kubelet is changing the group of each of a volume's many files.",
  cure: 'Wait. With `fsGroupChangePolicy: OnRootMismatch` it is done once, and not at every start.',
  stages: ['starting'],
  find(context) {
    const { pod, events, now } = context;
    const fault = volumeFault(context, 'ownership');
    if (!fault) return undefined;
    const since = events.findLast(({ reason }) => reason === fault.event.reason)?.firstAt ?? now;
    const files = /processed (\d+) files/.exec(fault.event.message)?.[1];
    const { fsGroup, fsGroupChangePolicy } = pod.spec.securityContext ?? {};
    const isOnce = fsGroupChangePolicy === 'OnRootMismatch';
    return {
      summary: say`The kubelet is changing the ownership of every file in ${fault.volume ? say`volume ${fault.volume}` : say`a volume`} to the pod's ${fsGroup === undefined ? 'fsGroup' : `fsGroup: ${fsGroup}`}. The containers start when it has finished.`,
      chain: [
        say`It has been at it for over ${duration(now - since)}${files ? say`, and had done ${count(Number(files), 'file')} at its last report` : NOTHING}.`,
        isOnce
          ? say`With ${'OnRootMismatch'} this happens only once.`
          : say`By default this happens at every start of the pod.`,
      ],
      dismisses: [fault.event],
      ...waitUntil(context, 'starting', since + PATIENCE),
      proposals: isOnce ? [] : [onlyOnMismatch],
    };
  },
};
