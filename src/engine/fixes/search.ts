import { differences, same, valueAt } from '../../model/difference.js';
import type { RawDeployment } from '../../model/raw.js';
import { identityOf, refOf } from '../../model/reference.js';
import { NOTHING, say } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import { rolloutLimitsOf } from '../facts/rollout.js';
import { wouldAddNode } from '../integrations/index.js';
import type { CauseContext, Diagnoser } from '../pipeline/context.js';
import type { RankedFinding } from '../pipeline/finding.js';
import { changesSubject } from '../pipeline/rank.js';
import { FIDELITY, type Proposal } from '../proposals/proposal.js';
import { letOneMoreGo } from '../proposals/strategy.js';
import { servingAmong } from '../simulation/rollout.js';
import { isAbout, type SimulationResult, simulate } from '../simulation/simulate.js';
import { isPermissible } from './guard.js';
import { editOf, objectOf, type Plan, planOf } from './plan.js';
import type { Attempt } from './remaining.js';
import { blockersOfLeftOver, remainingAfter } from './remaining.js';
import { fingerprint } from './steps.js';

export interface Candidate {
  readonly proposals: readonly Proposal[];
  /** The findings that the proposals came from. */
  readonly origins: readonly RankedFinding[];
}

export interface Trial extends Candidate, Attempt {
  /** Whether every pod got a node. */
  readonly isPlaced: boolean;
  /** What would still hold the pods. */
  readonly remaining: readonly RankedFinding[];
  readonly works: boolean;
}

const MAX_COMBINED = 3;
const MAX_TRIALS = 12;
const ENOUGH = 3;
const STRATEGY = ['spec', 'strategy'];

const getsNodeToday = memoize(
  async (context: CauseContext) =>
    context.stage === 'unscheduled' &&
    context.placement.fitting.length === 0 &&
    (await wouldAddNode(context)).answer === 'yes',
);

const departureOf = ({ fidelity }: Proposal) => FIDELITY.indexOf(fidelity);

const tierOf = ({ origins: [origin] }: Candidate) => origin?.tier ?? Number.MAX_SAFE_INTEGER;
const furthestDeparture = ({ proposals }: Candidate) => Math.max(...proposals.map(departureOf));
const totalDeparture = ({ proposals }: Candidate) => proposals.reduce((sum, each) => sum + departureOf(each) + 1, 0);

/** Best first: by the tier of the finding, then by how far the fix departs from the author's intent. */
export function byMerit<T extends Candidate>(tieBreak: (candidate: T) => number = () => 0) {
  const measures = [tierOf, furthestDeparture, tieBreak, totalDeparture];
  return (a: T, b: T) => measures.reduce((order, measure) => order || measure(a) - measure(b), 0);
}

const changesIn = memoize((plan: Plan): readonly string[] => {
  return plan.actions.flatMap((action) => {
    const target = identityOf(refOf(objectOf(action)));
    return action.verb === 'patch'
      ? differences(action.before, action.after).map((change) => fingerprint([target, change]))
      : [`${action.verb} ${target}`];
  });
});

function contains(plan: Plan, other: Plan): boolean {
  const changes = changesIn(plan);
  return changesIn(other).every((change) => changes.includes(change));
}

/** A fix may relax two of the author's requirements, or drop one. More than that is no longer a small change. */
function givesUpTooMuch(proposals: readonly Proposal[]): boolean {
  const concessions = proposals.filter(({ fidelity }) => fidelity === 'relaxes' || fidelity === 'drops');
  return concessions.length > (concessions.some(({ fidelity }) => fidelity === 'drops') ? 1 : 2);
}

/** A DaemonSet that is mended for another pod's sake has to keep its pods, but need not fit on every node that it gains. */
function succeeded(result: SimulationResult, context: CauseContext): boolean {
  const { rollout, simulated } = result;
  if (rollout.complete) return true;
  if (simulated.object.kind !== 'DaemonSet' || isAbout(result, context)) return false;
  const served = new Set(rollout.nodes);
  const held = simulated.pods.flatMap((pod) => pod.nodeName ?? []);
  return served.size > held.length && held.every((node) => served.has(node));
}

/** A change is enough if it makes an autoscaler add nodes for the pods that are left over. */
async function withNewNodes(
  proposals: readonly Proposal[],
  results: readonly SimulationResult[],
  context: CauseContext,
): Promise<readonly Proposal[]> {
  const [failed, other] = results.filter((result) => !succeeded(result, context));
  const last = proposals.at(-1);
  if (!last || !failed || other || !isAbout(failed, context) || proposals.some(({ awaitsNodes }) => awaitsNodes))
    return proposals;
  const { sandbox, rollout } = failed;
  // Dropping a requirement to get a node of another kind is for a person to think of.
  const isDrastic = !context.options.entered && proposals.some(({ fidelity }) => fidelity === 'drops');
  if (!sandbox.unplaced || sandbox.refusal || isDrastic) return proposals;
  const leftOver = { ...context, pod: sandbox.unplaced, snapshot: sandbox.snapshot };
  const { answer, reason } = await wouldAddNode(leftOver, Math.max(1, rollout.wanted - rollout.nodes.length));
  if (answer !== 'yes' || (await getsNodeToday(context))) return proposals;
  const assumption = say`${last.assumption ? say`${last.assumption} ` : NOTHING}A new node would take the pod then. ${reason}`;
  return [...proposals.slice(0, -1), { ...last, assumption, awaitsNodes: true }];
}

/** Looks for the least changes that place every stuck replica, adding a further change wherever one is not enough. */
export class Search {
  readonly #tried = new Set<string>();

  constructor(
    private readonly context: CauseContext,
    private readonly diagnoser: Diagnoser,
  ) {}

  /** The combinations that work, and the single proposals that did not. */
  async run(seeds: readonly Candidate[]): Promise<Trial[]> {
    const queue = [...seeds];
    const trials: Trial[] = [];
    const working = () => trials.filter((trial) => trial.works);
    while (working().length < ENOUGH && trials.length < MAX_TRIALS) {
      const candidate = queue.sort(byMerit()).shift();
      if (!candidate) break;
      const trial = await this.#try(candidate, working());
      if (!trial) continue;
      trials.push(trial);
      if (!trial.works && candidate.proposals.length < MAX_COMBINED) queue.push(...this.#extensionsOf(trial));
    }
    const found = working();
    const isLeast = (trial: Trial) => !found.some((other) => other !== trial && contains(trial.plan, other.plan));
    const ledNowhere = ({ proposals: [first, second] }: Trial) =>
      !second && !found.some(({ proposals }) => proposals[0] === first);
    return trials.filter((trial) => (trial.works ? isLeast(trial) : ledNowhere(trial)));
  }

  async #try(candidate: Candidate, working: readonly Trial[]): Promise<Trial | undefined> {
    const { context, diagnoser } = this;
    const plan = await planOf(candidate.proposals, context);
    if (!plan || !isPermissible(plan, context)) return undefined;
    const key = changesIn(plan).toSorted().join();
    if (this.#tried.has(key) || working.some((trial) => contains(plan, trial.plan))) return undefined;
    this.#tried.add(key);
    await context.giveWay();
    const results = await simulate(plan, context);
    if (!results) return undefined;
    const proposals = await withNewNodes(candidate.proposals, results, context);
    const awaitsNodes = proposals.some((proposal) => proposal.awaitsNodes);
    const failed = awaitsNodes ? undefined : results.find((result) => !succeeded(result, context));
    const attempt = { ...candidate, proposals, plan: { ...plan, proposals }, results };
    let remaining: RankedFinding[] = [];
    if (!failed) remaining = await remainingAfter(attempt, context, diagnoser);
    else if (isAbout(failed, context)) remaining = await blockersOfLeftOver(failed, context, diagnoser);
    return { ...attempt, isPlaced: !failed, remaining, works: !failed && remaining.length === 0 };
  }

  /** The trial with one more change each: a proposal for what remains, or a strategy that lets an old pod go. */
  #extensionsOf({ proposals, origins, remaining, results, plan, isPlaced }: Trial): Candidate[] {
    const isKept = origins[0]?.isKept;
    const further = remaining.flatMap((finding) =>
      (finding.proposals ?? [])
        .filter((proposal) => proposal.changes.length > 0 && !givesUpTooMuch([...proposals, proposal]))
        .filter((proposal) => !isKept || !changesSubject(proposal, this.context.subject))
        .map((proposal) => ({ proposals: [...proposals, proposal], origins: [...origins, finding] })),
    );
    const failed = isPlaced ? undefined : results.find((result) => !succeeded(result, this.context));
    if (isKept || !failed?.rollout.heldByOldPods) return further;
    const { object, pods } = failed.simulated;
    const edit = editOf(plan, refOf(object));
    if (edit && !same(valueAt(edit.before, STRATEGY), valueAt(edit.after, STRATEGY))) return further;
    const { replicas, maxUnavailable } = rolloutLimitsOf(object as RawDeployment);
    const unavailable = Math.min(Math.max(maxUnavailable, replicas - servingAmong(pods)), replicas - 1);
    return [...further, { proposals: [...proposals, letOneMoreGo(refOf(object), unavailable)], origins }];
  }
}
