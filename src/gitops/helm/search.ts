import { type Difference, valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import type { Judge } from '../build.js';
import type { Goal } from '../goal.js';
import { isWithin } from '../values.js';
import type { Candidates } from './candidates.js';
import { type MarkedValue, Probes, type Way, waysToCompose } from './probes.js';
import type { KeyWrite } from './stack.js';

const MAX_RENDERS_IN_ROUND = 24;
const MAX_RENDERS_FOR_FIELD = 90;
const MAX_ATTEMPTS = 40;
/** What a chart's switch for a ready-made rule is commonly set to, to soften the rule or drop it. */
const SWITCH_POSITIONS = ['soft', '', 'none'];

export interface Experiment {
  readonly goal: Goal;
  readonly candidates: Candidates;
  readonly judge: Judge;
  /** The goal's object with these values on top; undefined if the chart then fails, or leaves the object out. */
  renderWith(writes: readonly KeyWrite[]): Promise<RawObject | undefined>;
  /** Writes them to the release's files and has the result judged. True if it is exact. */
  attempt(writes: readonly KeyWrite[]): Promise<boolean>;
}

/** Batches of ways to change a field, each found by a render in which a marker came out at that field. */
async function* waysTo(field: Difference, experiment: Experiment): AsyncGenerator<readonly Way[]> {
  const { goal, candidates, judge } = experiment;
  let renders = 0;
  let hasTriedSwitches = false;
  for (const { probes, isCostly } of new Probes(field, goal, candidates).rounds()) {
    if (isCostly && !hasTriedSwitches) yield switchesFor(field, candidates);
    hasTriedSwitches ||= isCostly === true;
    const limit = Math.min(renders + MAX_RENDERS_IN_ROUND, MAX_RENDERS_FOR_FIELD);
    const pending: (readonly MarkedValue[])[] = [probes];
    for (let batch = pending.pop(); batch && renders < limit; batch = pending.pop()) {
      if (isCostly && judge.hasFallback) return;
      if (batch.length === 0) continue;
      renders++;
      const object = await experiment.renderWith(batch);
      if (!object) {
        // One of the markers broke the chart, so try each half.
        const half = Math.ceil(batch.length / 2);
        if (batch.length > 1) pending.push(batch.slice(half), batch.slice(0, half));
        continue;
      }
      const rendered = valueAt(object, field.path);
      const text = JSON.stringify(rendered) ?? '';
      const hits = batch.filter(({ marker }) => text.includes(marker));
      if (hits.length === 0) continue;
      yield [...waysToCompose(rendered, hits, field), ...hits.flatMap(({ ways }) => ways)];
      // A key that reached the field may have hidden another that does.
      pending.push(batch.filter((probe) => !hits.includes(probe)));
    }
  }
}

/** A rule that a chart writes by itself, such as anti-affinity, carries no marker. It goes by a switch named for it. */
function switchesFor({ path, after }: Difference, { known }: Candidates): Way[] {
  const depth = path.findIndex((key) => /^(affinity|topologySpreadConstraints)$/.test(String(key)));
  if (depth < 0 || after !== undefined) return [];
  return known
    .filter(
      ({ path: key, value }) =>
        /antiaffinity|spread/i.test(key.slice(-2).join()) &&
        (value === true || /^(hard|required)$/.test(String(value))),
    )
    .slice(0, 4)
    .flatMap(({ path: key, value: held }) =>
      (held === true ? [false] : SWITCH_POSITIONS).map((value) => ({
        covers: path.slice(0, depth + 1),
        writes: [{ key, value }],
      })),
    );
}

/** Every choice of ways that covers all the fields. */
function* combinations(fields: readonly Difference[], ways: Map<Difference, Way[]>): Generator<KeyWrite[]> {
  const [first] = fields;
  if (!first) yield [];
  for (const { covers, writes } of (first && ways.get(first)) || []) {
    const others = fields.filter(({ path }) => !isWithin(path, covers));
    for (const more of combinations(others, ways)) yield [...writes, ...more];
  }
}

/** Looks for the keys of all the goal's fields side by side, and tries each new combination of what is found. */
export async function searchKeys(experiment: Experiment): Promise<boolean> {
  const { fields } = experiment.goal;
  const ways = new Map(fields.map((field): [Difference, Way[]] => [field, []]));
  const searches = new Map(fields.map((field) => [field, waysTo(field, experiment)]));
  const tried = new Set<string>();
  while (searches.size > 0) {
    for (const [field, search] of searches) {
      const { done, value } = await search.next();
      if (done) searches.delete(field);
      else ways.get(field)?.push(...value);
      for (const writes of combinations(fields, ways)) {
        const id = JSON.stringify(writes);
        if (tried.has(id) || writes.length === 0) continue;
        if (tried.add(id).size > MAX_ATTEMPTS) return false;
        if (await experiment.attempt(writes)) return true;
      }
    }
  }
  return false;
}
