import { formatQuantity, NANOS_PER_UNIT, toAmount, tryParseQuantity } from '../../../model/quantity.js';
import { containersOf } from '../../../model/raw.js';
import { requestsOf } from '../../../model/requests.js';
import { list, NOTHING, say, type Text } from '../../../model/text.js';
import { isCompute, type Shortfall } from '../../facts/shortfall.js';
import { authoredOf } from '../../facts/template.js';
import { figures, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editTemplate, type Proposal } from '../../proposals/proposal.js';
import { fittingSize } from './fitting-size.js';
import { applyCuts, type Cut, cutsDownTo, largestRequest } from './request-cuts.js';

/** Short of CPU a program is slow; short of memory or disk it is evicted. */
const DEEP_CUT_PERCENT = { cpu: 50, other: 25 };
/** On a full cluster, a cut that keeps less of the request than this is not offered. */
const LEAST_PERCENT_KEPT = 10n;

const QUESTION = 'request/';

const percentOf = ({ from, to }: Cut) =>
  Math.min(99, Math.max(1, Math.round((Number(from - to) * 100) / Number(from))));
const isDeep = (cut: Cut) => percentOf(cut) >= (cut.resource === 'cpu' ? DEEP_CUT_PERCENT.cpu : DEEP_CUT_PERCENT.other);

function requestName({ container, resource }: Cut): Text {
  return say`the ${resourceWords(resource)} request of ${container === undefined ? say`the pod` : say`${container}`}`;
}

function describeCut(cut: Cut): Text {
  const [from, to] = figures(cut.resource, [cut.from, cut.to]);
  return say`${requestName(cut)} from ${from} to ${to} (${percentOf(cut)}% less)`;
}

function warningsOn(cuts: readonly Cut[]): Text[] {
  const deep = new Set(cuts.filter(isDeep).map(({ resource }) => resource));
  const risks = [...deep].map((resource) =>
    resource === 'cpu'
      ? say`This is a deep cut: on a busy node the pod gets only the CPU that it requests. Check what it really uses.`
      : say`This is a deep cut: a pod that uses more ${resourceWords(resource)} than it requests is among the first to be evicted. Check what it really uses.`,
  );
  const equalled = cuts.some(({ resource, from, limit }) => isCompute(resource) && from === limit);
  return [...risks, ...(equalled ? [say`The limit stays as it is, so the pod's QoS class will be Burstable.`] : [])];
}

function proposalOf(cuts: readonly Cut[]): Proposal {
  return {
    title: say`Lower ${list(cuts.map(describeCut), 2)}`,
    fidelity: cuts.some(isDeep) ? 'drops' : 'relaxes',
    changes: [editTemplate(({ spec }) => applyCuts(spec, cuts))],
    warnings: warningsOn(cuts),
  };
}

/** Lets a person who knows what the container needs enter its request. */
function askFor(request: Cut, suggested: bigint | undefined): Proposal {
  const { container, resource, from } = request;
  const present = formatQuantity(resource, from);
  const example = resource === 'cpu' ? '250m' : '512Mi';
  const answer = (entered: string): Proposal | Text => {
    const nanos = tryParseQuantity(entered.trim());
    if (nanos === undefined || nanos <= 0n) return say`Enter a quantity above zero, such as ${example}.`;
    if (resource !== 'cpu' && nanos < NANOS_PER_UNIT << 20n) {
      return say`That is less than a mebibyte. Write the unit as in ${example}: ${'m'} means thousandths of a byte.`;
    }
    const to = toAmount(resource, nanos);
    return to < from ? proposalOf([{ ...request, to }]) : say`Enter less than the present ${present}.`;
  };
  const fitting = suggested === undefined ? NOTHING : say`; ${formatQuantity(resource, suggested)} would fit`;
  return {
    title: say`Lower ${requestName(request)} to a value of your own`,
    fidelity: 'relaxes',
    changes: [],
    question: {
      id: `${QUESTION}${resource}/${container ?? ''}`,
      label: say`New value for ${requestName(request)}`,
      initial: suggested === undefined ? present : formatQuantity(resource, suggested),
      hint: say`It is ${present} now${fitting}.`,
      answer,
    },
  };
}

/** Lowers requests to what fits for all the replicas, where any such size exists. Limits are left alone. */
export async function lowerRequests({ code }: Shortfall, context: CauseContext): Promise<Proposal[]> {
  const { pod, options } = context;
  if (options.fixes === false || code === 'resource-not-advertised') return [];
  const size = await fittingSize(context);
  if (!size) return [];
  const { isInjected } = await authoredOf(context);
  const adjustable = containersOf(pod.spec).filter((container) => !isInjected(container));
  const plans = [...size].map(([resource, total]) => cutsDownTo(pod, resource, total, adjustable));
  const cuts = plans.every((plan) => plan?.length) ? plans.flatMap((plan) => plan ?? []) : [];
  const requests = requestsOf(pod);
  const isSliver = [...size].some(
    ([resource, total]) => total * 100n < (requests[resource] ?? 0n) * LEAST_PERCENT_KEPT,
  );
  // A person's own value stands or falls as entered; it is not cut further.
  const isEntered = context.options.entered?.id.startsWith(QUESTION) ?? false;
  const offered = !isEntered && cuts.length > 0 && (!isSliver || code === 'too-big-for-any-node');
  // One entry can cure the pod only if one resource is lacking.
  const [resource] = size.keys();
  const largest =
    resource && size.size === 1 && cuts.length > 0 ? largestRequest(pod, resource, adjustable) : undefined;
  const suggested = cuts.length === 1 ? cuts[0]?.to : undefined;
  return [...(offered ? [proposalOf(cuts)] : []), ...(largest ? [askFor(largest, suggested)] : [])];
}
