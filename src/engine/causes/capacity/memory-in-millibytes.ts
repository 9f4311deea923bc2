import { NANOS_PER_UNIT, parseAmount, parseQuantity } from '../../../model/quantity.js';
import { count, plain, quote, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { CauseDefinition } from '../cause.js';
import { QUIET_START } from '../startup/kubelet.js';
import { asWholeMebibytes, correctUnits, holdersIn, holderWords, type Slip, slipsIn } from './slips.js';

/** How a limit of next to nothing shows: memory-backed volumes are sized by it, and so are the pod's cgroups. */
const SYMPTOM = /no space left on device|OOM|memory|cgroup|container init|runc|pipe|connection reset|sandbox/i;

const RESTATEMENTS = [
  ...QUIET_START,
  'sandbox-failed',
  'volume-mount-failed',
  'container-not-created',
  'out-of-memory',
  'crash-looping',
  'init-container-failing',
  'pod-failed',
];

function sizeWords({ written }: Slip): Text {
  const nanos = parseQuantity(written);
  if (nanos % NANOS_PER_UNIT === 0n) return count(parseAmount('memory', written), 'byte');
  return say`${plain(String(Number(nanos) / Number(NANOS_PER_UNIT)))} bytes`;
}

function symptomOf({ pod, events }: CauseContext): string | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const states = statuses.flatMap(({ state, lastState }) => [state?.waiting, state?.terminated, lastState?.terminated]);
  const messages = [
    ...events.filter(({ warning }) => warning).map(({ message }) => message),
    ...states.flatMap((state) => [state?.message, state?.reason]),
  ];
  return messages.find((message) => message && SYMPTOM.test(message));
}

export const memoryInMillibytes: CauseDefinition = {
  code: 'memory-in-millibytes',
  meaning:
    'A memory limit such as `128m` or a bare `128` allows next to nothing: `m` means thousandths of a byte. It shows as a failure to mount a volume or to create the sandbox, or as an OOM kill.',
  cure: 'Write `128Mi`.',
  stages: ['unscheduled', 'starting', 'unhealthy', 'finished'],
  find(context) {
    const { pod, stage, record } = context;
    const slips = holdersIn(pod.spec).flatMap((holder) => slipsIn(holder, 'memory', asWholeMebibytes));
    const slip = slips.find(({ field }) => field === 'limits') ?? slips[0];
    if (!slip || record.phase === 'Succeeded') return undefined;
    const { written, meant } = slip;
    const fact = say`The memory ${plain(slip.field === 'limits' ? 'limit' : 'request')} of ${holderWords(slip)} is ${written}, which means ${sizeWords(slip)}; ${meant} was probably meant.`;
    if (slip.field === 'requests' || stage === 'unscheduled') {
      const effect =
        slip.field === 'limits'
          ? say`Once placed, the pod will not start with it.`
          : say`It reserves nothing, but does not hold the pod up.`;
      context.note(say`${fact} ${effect}`);
      return undefined;
    }
    const symptom = symptomOf(context);
    // Wrapped errors end with the one that matters, and a long quotation loses its end.
    const shown = symptom && symptom.length > 200 ? `… ${symptom.split(': ').at(-1)}` : symptom;
    return {
      rank: symptom ? 'root' : 'mistake',
      weight: 2,
      holdsPod: true,
      replaces: symptom || stage !== 'starting' ? RESTATEMENTS : QUIET_START,
      summary: say`${fact} Nothing can run within that limit.`,
      chain: [
        ...(shown ? [say`The kubelet reports ${quote(shown)}.`] : []),
        say`The limit caps the container and the pod's memory-backed volumes, such as its service account token.`,
        say`${'resources.limits.memory'} is ${written}: without a suffix such as ${'Mi'} the unit is bytes, and ${'m'} means thousandths of one.`,
      ],
      proposals: [
        {
          ...correctUnits(slips),
          assumption: say`Assumes that ${meant} is what was meant, and is enough for the container.`,
        },
      ],
    };
  },
};
