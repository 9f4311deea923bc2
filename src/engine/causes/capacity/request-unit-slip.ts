import { parseAmount } from '../../../model/quantity.js';
import type { Container, PodSpec } from '../../../model/raw.js';
import { count, say, type Text } from '../../../model/text.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { CauseDefinition } from '../cause.js';
import { describeOrigin, ORIGIN_CODES, originOf } from './origin.js';
import { SHORTFALL_CODES } from './shortfall.js';
import { asMebibytes, asMillicores, correctUnits, holdersIn, holderWords, type Slip, slipsIn } from './slips.js';

const MEMORY_PER_REAL_CORE = 512n << 20n;
const MOST_MILLICORES_OF_A_SMALL_POD = 2000n;
const TIMES_THE_LARGEST_NODE = 4n;

function largest(resource: string, { snapshot }: CauseContext): bigint {
  return snapshot.nodes.reduce(
    (most, { allocatable }) => ((allocatable[resource] ?? 0n) > most ? (allocatable[resource] ?? 0n) : most),
    0n,
  );
}

/** A real giant asks for a machine's number of cores, such as 64 or 96, and for memory to match; and the reverse. */
function slipsOf(holder: Container | PodSpec, context: CauseContext): Slip[] {
  const amount = (resource: string) => parseAmount(resource, holder.resources?.requests?.[resource] ?? 0);
  const [millicores, bytes] = [amount('cpu'), amount('memory')];
  const cores = millicores / 1000n;
  const cpu = cores % 25n === 0n || cores >= 256n ? slipsIn(holder, 'cpu', asMillicores) : [];
  const memory = slipsIn(holder, 'memory', asMebibytes);
  const inRequest = (slips: Slip[]) => slips[0]?.field === 'requests';
  const isUnlikelyGiant = cores >= 256n || bytes < cores * MEMORY_PER_REAL_CORE;
  const cpuSlips = inRequest(cpu) && isUnlikelyGiant && millicores > largest('cpu', context);
  const memorySlips =
    inRequest(memory) &&
    (cpuSlips || millicores <= MOST_MILLICORES_OF_A_SMALL_POD) &&
    bytes >= largest('memory', context) * TIMES_THE_LARGEST_NODE;
  return [...(cpuSlips ? cpu : []), ...(memorySlips ? memory : [])];
}

function readingOf({ resource, written }: Slip): Text {
  const amount = parseAmount(resource, written);
  return resource === 'cpu'
    ? say`which means ${count(amount / 1000n, 'whole core')}`
    : say`a thousand times a usual size`;
}

export const requestUnitSlip: CauseDefinition = {
  code: 'request-unit-slip',
  meaning:
    'A request is far beyond every node because of its unit: `cpu: 500` for `500m`, or `512Gi` of memory for `512Mi`.',
  cure: 'Correct the unit, in the limit too.',
  stages: ['unscheduled'],
  combines: true,
  async find(context) {
    const { pod, placement } = context;
    if (placement.fitting.length > 0 || placement.all.length === 0) return undefined;
    const slips = holdersIn(pod.spec).flatMap((holder) => slipsOf(holder, context));
    const [slip] = slips;
    if (!slip) return undefined;
    const { resource, written, meant } = slip;
    const biggest = amountOf(resource, largest(resource, context));
    const origin = await originOf(context);
    const inherited = origin?.containers.some(({ name }) => name === slip.container) ? [describeOrigin(origin)] : [];
    const rule =
      resource === 'cpu'
        ? say`Only the suffix ${'m'} means millicores: ${meant} is probably the unit that was meant.`
        : say`The unit is probably a slip: ${meant} would suit a container with so little CPU.`;
    const warnings = slips.some((one) => one.resource === 'memory')
      ? [say`If the container really needs that much memory, it needs a larger node instead.`]
      : [];
    return {
      rank: 'mistake',
      weight: placement.all.length,
      replaces: [...SHORTFALL_CODES, ...ORIGIN_CODES],
      summary: say`The ${resourceWords(resource)} request of ${holderWords(slip)} is ${written}, ${readingOf(slip)}, and the largest node has ${biggest}. The unit looks like a slip for ${meant}.`,
      chain: [
        say`No node is large enough: the largest has ${biggest} allocatable.`,
        say`${`resources.requests.${resource}`} of ${holderWords(slip)} is ${written}, ${readingOf(slip)}.`,
        ...inherited,
        rule,
      ],
      proposals: [{ ...correctUnits(slips), warnings }],
    };
  },
};
