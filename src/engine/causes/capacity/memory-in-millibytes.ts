import { NANOS_PER_UNIT, parseAmount, parseQuantity } from '../../../model/quantity.js';
import { count, plain, quote, say, type Text } from '../../../model/text.js';
import { asWholeMebibytes, holdersIn, holderWords, type UnitTypo, unitTyposIn } from '../../facts/unit-typos.js';
import type { CauseContext } from '../../pipeline/context.js';
import { correctUnits } from '../../proposals/containers.js';
import type { CauseDefinition } from '../cause.js';

/** How a limit of next to nothing shows: memory-backed volumes are sized by it, and so are the pod's cgroups. */
const SYMPTOM = /no space left on device|OOM|memory|cgroup|container init|runc|pipe|connection reset|sandbox/i;

function sizeWords({ written }: UnitTypo): Text {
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
    const typos = holdersIn(pod.spec).flatMap((holder) => unitTyposIn(holder, 'memory', asWholeMebibytes));
    const typo = typos.find(({ field }) => field === 'limits') ?? typos[0];
    if (!typo || record.phase === 'Succeeded') return undefined;
    const { written, meant } = typo;
    const fact = say`The memory ${plain(typo.field === 'limits' ? 'limit' : 'request')} of ${holderWords(typo)} is ${written}, which means ${sizeWords(typo)}; ${meant} was probably meant.`;
    if (typo.field === 'requests' || stage === 'unscheduled') {
      const effect =
        typo.field === 'limits'
          ? say`Once placed, the pod will not start with it.`
          : say`It reserves nothing, but does not hold the pod up.`;
      context.note(say`${fact} ${effect}`);
      return undefined;
    }
    const symptom = symptomOf(context);
    // Wrapped errors end with the one that matters, and a long quotation loses its end.
    const shown = symptom && symptom.length > 200 ? `… ${symptom.split(': ').at(-1)}` : symptom;
    return {
      variant: symptom || stage !== 'starting' ? undefined : 'unconfirmed',
      summary: say`${fact} Nothing can run within that limit.`,
      chain: [
        ...(shown ? [say`The kubelet reports ${quote(shown)}.`] : []),
        say`The limit caps the container and the pod's memory-backed volumes, such as its service account token.`,
        say`${'resources.limits.memory'} is ${written}: without a suffix such as ${'Mi'} the unit is bytes, and ${'m'} means thousandths of one.`,
      ],
      proposals: [
        {
          ...correctUnits(typos),
          assumption: say`It assumes that ${meant} is what was meant, and is enough for the container.`,
        },
      ],
    };
  },
};
