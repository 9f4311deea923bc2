import { parseAmount } from '../../../model/quantity.js';
import { count, say, type Text } from '../../../model/text.js';
import { describeOrigin, originOf } from '../../facts/request-origin.js';
import { holderWords, largestAllocatable, oversizedByTypo, type UnitTypo } from '../../facts/unit-typos.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import { correctUnits } from '../../proposals/containers.js';
import type { CauseDefinition } from '../cause.js';

function readingOf({ resource, written }: UnitTypo): Text {
  const amount = parseAmount(resource, written);
  return resource === 'cpu'
    ? say`which means ${count(amount / 1000n, 'whole core')}`
    : say`a thousand times a usual size`;
}

export const requestUnitTypo: CauseDefinition = {
  code: 'request-unit-slip',
  meaning:
    'A request is far beyond every node because of its unit: `cpu: 500` for `500m`, or `512Gi` of memory for `512Mi`.',
  cure: 'Correct the unit, in the limit too.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    if (context.placement.fitting.length > 0) return undefined;
    const typos = oversizedByTypo(context);
    const [typo] = typos;
    if (!typo) return undefined;
    const { resource, written, meant } = typo;
    const biggest = amountOf(resource, largestAllocatable(resource, context));
    const origin = await originOf(context);
    const inherited = origin?.containers.some(({ name }) => name === typo.container) ? [describeOrigin(origin)] : [];
    const rule =
      resource === 'cpu'
        ? say`Only the suffix ${'m'} means millicores: ${meant} is probably the unit that was meant.`
        : say`The unit is probably a typo: ${meant} would suit a container with so little CPU.`;
    const warnings = typos.some((one) => one.resource === 'memory')
      ? [say`If the container really needs that much memory, it needs a larger node instead.`]
      : [];
    return {
      summary: say`The ${resourceWords(resource)} request of ${holderWords(typo)} is ${written}, ${readingOf(typo)}, and the largest node has ${biggest}. The unit looks like a typo for ${meant}.`,
      chain: [
        say`No node is large enough: the largest has ${biggest} allocatable.`,
        say`${`resources.requests.${resource}`} of ${holderWords(typo)} is ${written}, ${readingOf(typo)}.`,
        ...inherited,
        rule,
      ],
      proposals: [{ ...correctUnits(typos), warnings }],
    };
  },
};
