import { differences, same, valueAt } from '../../model/difference.js';
import type { RawDeployment, RawPod } from '../../model/raw.js';
import { identityOf, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { memoize } from '../../util/memo.js';
import { rolloutLimitsOf } from '../facts/rollout.js';
import type { CauseContext, CodedFinding } from '../pipeline/context.js';
import { FIDELITY, type Proposal } from '../proposals/proposal.js';
import { letOneMoreGo } from '../proposals/strategy.js';
import { servingAmong } from '../simulation/rollout.js';
import { isAbout, type Result, simulate } from '../simulation/simulate.js';
import { isPermissible } from './guard.js';
import { editOf, objectOf, type Plan, planOf } from './plan.js';
import { fingerprint } from './steps.js';

/** Says what blocks a simulated pod in a simulated cluster. */
export type Examine = (pod: RawPod, snapshot: Snapshot) => Promise<CodedFinding[]>;

export interface Candidate {
  readonly proposals: readonly Proposal[];
  /** The finding that the first proposal came from, if any did. */
  readonly origin: CodedFinding | undefined;
  /** Where that finding stands among the others; lower is better. */
  readonly standing: number;
}

export interface Trial extends Candidate {
  readonly plan: Plan;
  readonly results: readonly Result[];
  readonly works: boolean;
}

const MAX_COMBINED = 3;
const MAX_TRIALS = 12;
const ENOUGH = 3;
const STRATEGY = ['spec', 'strategy'];

const departureOf = ({ fidelity }: Proposal) => FIDELITY.indexOf(fidelity);

/** Lower is better: the finding's standing, then the furthest departure from the author's intent, then their sum. */
export function costOf({ standing, proposals }: Candidate): number {
  const departures = proposals.map(departureOf);
  return (
    standing * 1000 + Math.max(...departures) * 100 + departures.reduce((sum, departure) => sum + departure + 1, 0)
  );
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

/** Dropping one thing that the author asked for and giving way on another is no longer a small change. */
function givesUpTooMuch(proposals: readonly Proposal[]): boolean {
  const concessions = proposals.filter(({ fidelity }) => fidelity === 'relaxes' || fidelity === 'drops');
  return concessions.length > (concessions.some(({ fidelity }) => fidelity === 'drops') ? 1 : 2);
}

/** A DaemonSet that is mended for another pod's sake has to keep its pods, but need not fit on every node that it gains. */
function succeeded(result: Result, context: CauseContext): boolean {
  const { rollout, part } = result;
  if (rollout.complete) return true;
  if (part.object.kind !== 'DaemonSet' || isAbout(result, context)) return false;
  const served = new Set(rollout.nodes);
  const held = part.pods.flatMap((pod) => pod.nodeName ?? []);
  return served.size > held.length && held.every((node) => served.has(node));
}

/** Looks for the least changes that place every stuck replica, adding a further change wherever one is not enough. */
export class Search {
  readonly #tried = new Set<string>();

  constructor(
    private readonly context: CauseContext,
    private readonly examine: Examine,
  ) {}

  /** The combinations that work, and the single proposals that did not. */
  async run(seeds: readonly Candidate[]): Promise<Trial[]> {
    const queue = [...seeds];
    const trials: Trial[] = [];
    const working = () => trials.filter((trial) => trial.works);
    while (working().length < ENOUGH && trials.length < MAX_TRIALS) {
      const candidate = queue.sort((a, b) => costOf(a) - costOf(b)).shift();
      if (!candidate) break;
      const trial = await this.#try(candidate, working());
      if (!trial) continue;
      trials.push(trial);
      if (!trial.works && candidate.proposals.length < MAX_COMBINED) queue.push(...(await this.#extensionsOf(trial)));
    }
    const found = working();
    const isLeast = (trial: Trial) => !found.some((other) => other !== trial && contains(trial.plan, other.plan));
    const ledNowhere = ({ proposals: [first, second] }: Trial) =>
      !second && !found.some(({ proposals }) => proposals[0] === first);
    return trials.filter((trial) => (trial.works ? isLeast(trial) : ledNowhere(trial)));
  }

  async #try(candidate: Candidate, working: readonly Trial[]): Promise<Trial | undefined> {
    const { context } = this;
    const plan = await planOf(candidate.proposals, context);
    if (!plan || !isPermissible(plan, context)) return undefined;
    const key = changesIn(plan).toSorted().join();
    if (this.#tried.has(key) || working.some((trial) => contains(plan, trial.plan))) return undefined;
    this.#tried.add(key);
    await context.giveWay();
    const results = await simulate(plan, context);
    if (!results) return undefined;
    const awaitsNodes = candidate.proposals.some((proposal) => proposal.awaitsNodes);
    return {
      ...candidate,
      plan,
      results,
      works: awaitsNodes || results.every((result) => succeeded(result, context)),
    };
  }

  async #extensionsOf(trial: Trial): Promise<Candidate[]> {
    const failed = trial.results.find((result) => !succeeded(result, this.context));
    if (!failed) return [];
    const { sandbox, rollout, part } = failed;
    const findings =
      sandbox.unplaced && isAbout(failed, this.context) ? await this.examine(sandbox.unplaced, sandbox.snapshot) : [];
    const proposed = findings.flatMap((finding) => finding.proposals ?? []).filter(({ changes }) => changes.length > 0);
    const { origin, standing, proposals } = trial;
    const further = proposed.filter((proposal) => !givesUpTooMuch([...proposals, proposal]));
    const edit = editOf(trial.plan, refOf(part.object));
    const setsStrategy = edit && !same(valueAt(edit.before, STRATEGY), valueAt(edit.after, STRATEGY));
    if (rollout.heldByOldPods && !setsStrategy) {
      const { replicas, maxUnavailable } = rolloutLimitsOf(part.object as RawDeployment);
      const unavailable = Math.max(maxUnavailable, replicas - servingAmong(part.pods));
      further.push(letOneMoreGo(refOf(part.object), Math.min(unavailable, replicas - 1)));
    }
    return further.map((proposal) => ({ origin, standing, proposals: [...proposals, proposal] }));
  }
}
