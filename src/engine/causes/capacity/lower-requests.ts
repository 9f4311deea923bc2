import { formatQuantity, NANOS_PER_UNIT, toAmount, tryParseQuantity } from '../../../model/quantity.js';
import { containersOf } from '../../../model/raw.js';
import { count, list, NOTHING, plain, say, type Text } from '../../../model/text.js';
import { originOf } from '../../facts/request-origin.js';
import { isCompute, type Shortfall } from '../../facts/shortfall.js';
import { authoredOf } from '../../facts/template.js';
import { measuredUsage } from '../../facts/usage.js';
import { figures, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { fittingSize } from './fitting-size.js';
import { applyCuts, type Cut, cutsDownTo, largestRequest } from './request-cuts.js';

/**
 * In percent. A slight cut is as good as more capacity, and a deep one is for a person to decide. Short of CPU a program
 * is slow; short of memory or disk it is evicted.
 */
const CUTS = { cpu: { slight: 20, deep: 50 }, other: { slight: 10, deep: 25 } };
/** On a full cluster, a cut beyond this is worth a question only if the running replicas use no more than it leaves. */
const SLIVER_PERCENT = 90;
/** In millicores, for a container that has a limit and no request. */
const MODEST_CPU = [4000n, 2000n, 1000n, 500n, 250n, 100n];

const QUESTION = 'request/';

const percentOf = ({ from, to }: Cut) =>
  Math.min(99, Math.max(1, Math.round((Number(from - to) * 100) / Number(from))));
const boundsOf = ({ resource }: Cut) => (resource === 'cpu' ? CUTS.cpu : CUTS.other);
const isSlight = (cut: Cut) => percentOf(cut) <= boundsOf(cut).slight;
const isDeep = (cut: Cut) => percentOf(cut) >= boundsOf(cut).deep;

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
    lastResort: !cuts.every(isSlight),
  };
}

type Usage = Awaited<ReturnType<typeof measuredUsage>>;

function describeUsage(resource: string, usage: Usage): Text {
  if (!usage) return NOTHING;
  const [most] = figures(resource, [usage.most]);
  return usage.replicas === 1
    ? say` A running replica uses ${most} at the moment.`
    : say` ${count(usage.replicas, 'running replica')} use up to ${most} each at the moment.`;
}

/** Lets a person who knows what the container needs enter its request. */
function askFor(request: Cut, suggested: bigint | undefined, usage: Usage): Proposal {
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
  const fitting = suggested === undefined ? NOTHING : say`; ${plain(formatQuantity(resource, suggested))} would fit`;
  const hint = say`It is ${figures(resource, [from])[0]} now${fitting}.${describeUsage(resource, usage)}`;
  return {
    title: say`Lower ${requestName(request)} to a value of your own`,
    fidelity: 'relaxes',
    changes: [],
    question: {
      id: `${QUESTION}${resource}/${container ?? ''}`,
      label: say`New value for ${requestName(request)}`,
      initial: suggested === undefined ? present : formatQuantity(resource, suggested),
      hint,
      answer,
    },
  };
}

/** A request that was only copied from the limit was never asked for. It gets a small share of a node, not all that fits. */
async function modestSize(size: Map<string, bigint>, { nearest }: Shortfall, context: CauseContext) {
  const origin = await originOf(context);
  const fitting = origin && size.get(origin.resource);
  if (origin?.code !== 'request-copied-from-limit' || fitting === undefined) return { size, copied: [] };
  const { resource, without, containers } = origin;
  const whole = nearest.node.allocatable[resource] ?? 0n;
  const share = resource === 'cpu' ? (MODEST_CPU.find((amount) => amount * 4n <= whole) ?? whole / 4n) : whole / 2n;
  const modest = without + share < fitting ? without + share : fitting;
  // Below its limit a container still gets the CPU that is idle, so there the smaller request is no risk.
  return { size: new Map(size).set(resource, modest), copied: resource === 'cpu' ? containers : [] };
}

function setRequests(cuts: readonly Cut[]): Proposal {
  const settings = cuts.map((cut) => say`${requestName(cut)} to ${figures(cut.resource, [cut.to])[0]}`);
  return {
    ...proposalOf(cuts),
    title: say`Set ${list(settings, 2)}, and keep the limit`,
    fidelity: 'adds',
    warnings: [say`On a busy node the pod then gets only the CPU that it requests.`],
    lastResort: false,
  };
}

/** Lowers requests to what fits for all the replicas, where any such size exists. Limits are left alone. */
export async function lowerRequests(shortfall: Shortfall, context: CauseContext): Promise<Proposal[]> {
  const { pod, options } = context;
  if (options.fixes === false || shortfall.code === 'resource-not-advertised') return [];
  const fitting = await fittingSize(context);
  if (!fitting) return [];
  const { size, copied } = await modestSize(fitting, shortfall, context);
  const { isInjected } = await authoredOf(context);
  const adjustable = containersOf(pod.spec).filter((container) => !isInjected(container));
  const plans = [...size].map(([resource, total]) => cutsDownTo(pod, resource, total, adjustable));
  const cuts = plans.every((plan) => plan?.length) ? plans.flatMap((plan) => plan ?? []) : [];
  const [first] = cuts;
  if (!first) return [];

  const isSliver = shortfall.code !== 'too-big-for-any-node' && cuts.some((cut) => percentOf(cut) > SLIVER_PERCENT);
  const wasCopied = (cut: Cut) => cut.resource === 'cpu' && copied.some(({ name }) => name === cut.container);
  // A size that the author did not write is a slip to mend, whatever capacity could be added.
  const cut = { ...proposalOf(cuts), ...((await originOf(context))?.decisive && { lastResort: false }) };
  const ready = cuts.every(wasCopied) && !isSliver ? [setRequests(cuts)] : cuts.some(isDeep) ? [] : [cut];
  // A person's own value stands or falls as entered; it is not cut further.
  const offered = options.entered?.id.startsWith(QUESTION) ? [] : ready;
  // One entry can cure the pod only if one resource is lacking.
  const largest = size.size === 1 ? largestRequest(pod, first.resource, adjustable) : undefined;
  if (!largest) {
    const byHand = advise(say`Lower ${list(cuts.map(describeCut), 2)}, if the pod can do with that`);
    return ready.length > 0 || isSliver ? offered : [byHand];
  }
  const usage = cuts.every(isSlight) ? undefined : await measuredUsage(largest.resource, largest.container, context);
  if (isSliver && !(usage && usage.most <= first.to)) return [];
  return [...offered, askFor(largest, cuts.length === 1 ? first.to : undefined, usage)];
}
