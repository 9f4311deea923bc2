import { poolOf } from '../../model/node.js';
import type { Snapshot } from '../../model/snapshot.js';
import { agree, join, list, NOTHING, render, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import type { Placement } from '../facts/placement.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import type { NodeGroup } from '../pipeline/diagnosis.js';
import { describeObstacle, kindOf } from './obstacle.js';
import { describeHolders, describeMiss, nearestMisses, resourceWords, shortagesOf } from './room.js';

const MAX_NAMES = 5;
const MAX_INTENDED_GROUPS = 5;
const MAX_OBSTACLES = 4;

/** A step in telling nodes apart by the kinds of their blockers, one blocker after another. */
interface Branch {
  readonly verdicts: Verdict[];
  readonly next: Map<string, Branch>;
}

const newBranch = (): Branch => ({ verdicts: [], next: new Map() });

/** Nodes whose blockers are of the same kinds, in the order met. */
function alike(verdicts: readonly Verdict[]): Verdict[][] {
  const kinds = new Map<Blocker, string>();
  const root = newBranch();
  const groups: Verdict[][] = [];
  for (const verdict of verdicts) {
    let branch = root;
    for (const blocker of verdict.blockers) {
      const kind = blocker.reason === 'insufficient' ? kindOf(blocker) : getOrCompute(kinds, blocker, kindOf);
      branch = getOrCompute(branch.next, kind, newBranch);
    }
    if (branch.verdicts.push(verdict) === 1) groups.push(branch.verdicts);
  }
  return groups;
}

function obstaclesOf(blockers: readonly Blocker[], beside = blockers): Text[] {
  const described = blockers.flatMap((blocker) => describeObstacle(blocker, beside) ?? []);
  return [...new Map(described.map((text) => [render(text), text])).values()];
}

function groupOf(groups: readonly Verdict[][], intended: boolean, summary: Text): NodeGroup<Text> {
  const plugins = new Set(groups.flatMap(([sample]) => sample?.blockers.map(({ plugin }) => plugin) ?? []));
  const nearest = nearestMisses(
    groups.flatMap((group) => nearestMisses(group, MAX_NAMES)),
    MAX_NAMES,
  );
  return {
    count: sizeOf(groups),
    names: nearest.map(({ node }) => node.name),
    intended,
    plugins: [...plugins],
    summary,
  };
}

function sizeOf(groups: readonly Verdict[][]): number {
  return groups.reduce((sum, group) => sum + group.length, 0);
}

function summaryOf(nearest: Verdict, alone: boolean, leads: boolean, snapshot: Snapshot): Text {
  const obstacles = list(obstaclesOf(nearest.blockers), MAX_OBSTACLES);
  const [shortage] = shortagesOf(nearest);
  if (!shortage) return obstacles;
  const holdsRoom = leads && shortage.needed <= shortage.allocatable;
  const holders = holdsRoom ? describeHolders(nearest.node, shortage.resource, snapshot) : undefined;
  const held = holders ? say`; its ${resourceWords(shortage.resource)} went to ${holders}` : NOTHING;
  if (!alone) return say`${obstacles}; at best, ${describeMiss(nearest)}${held}`;
  const others = obstaclesOf(nearest.blockers.filter(({ reason }) => reason !== 'insufficient'));
  return say`${others.length > 0 ? say`${list(others, MAX_OBSTACLES)}; ` : NOTHING}${describeMiss(nearest)}${held}`;
}

/** Several groups in one line: each obstacle, with the number of nodes that have it unless all do. */
function tally(groups: readonly Verdict[][], chosen: (blockers: readonly Blocker[]) => readonly Blocker[]): Text[] {
  const totals = new Map<string, { text: Text; nodes: number }>();
  for (const group of groups) {
    const blockers = group[0]?.blockers ?? [];
    for (const text of obstaclesOf(chosen(blockers), blockers)) {
      getOrCompute(totals, render(text), () => ({ text, nodes: 0 })).nodes += group.length;
    }
  }
  const commonest = [...totals.values()].sort((a, b) => b.nodes - a.nodes);
  return commonest.map(({ text, nodes }) => (nodes < sizeOf(groups) ? say`${text} (${nodes})` : text));
}

const EXCLUSIONS: readonly Blocker['reason'][] = [
  'other-node',
  'not-selected',
  'volume-elsewhere',
  'untolerated',
  'no-driver',
];

/** Why a node is not meant for the pod. */
function exclusionOf(blockers: readonly Blocker[]): readonly Blocker[] {
  for (const reason of EXCLUSIONS) {
    const exclusion = blockers.find((blocker) => blocker.reason === reason);
    if (exclusion) return [exclusion];
  }
  return blockers.filter((blocker) => blocker.reason === 'insufficient' && blocker.allocatable === 0n);
}

/** It names the other obstacles too, or lifting the exclusion would look like a cure. */
function unintendedGroup(verdicts: readonly Verdict[]): NodeGroup<Text> {
  const groups = alike(verdicts);
  const pools = [...new Set(verdicts.map(({ node }) => poolOf(node)))].filter((pool) => pool !== undefined).sort();
  const further = tally(groups, (blockers) => blockers.filter((blocker) => !exclusionOf(blockers).includes(blocker)));
  const clauses = [
    list(tally(groups, exclusionOf), MAX_OBSTACLES),
    ...(further.length > 0 ? [say`also ${list(further, 2)}`] : []),
    ...(pools.length > 0 ? [say`${agree(pools.length, 'pool', 'pools')} ${list(pools, 3)}`] : []),
  ];
  return groupOf(groups, false, join(clauses, '; '));
}

/** Every node in one of at most eight groups: those that fit, those meant for the pod (nearest first), and the rest. */
export function groupNodes({ all, fitting, intended, nearest }: Placement, snapshot: Snapshot): NodeGroup<Text>[] {
  const isBlocked = (verdict: Verdict) => verdict.blockers.length > 0;
  const groups = new Map(
    alike(intended.filter(isBlocked)).flatMap((group) =>
      nearestMisses(group, 1).map((leader) => [leader, group] as const),
    ),
  );
  const remoteness = new Map(
    [...groups.keys()].map((leader) => [leader, nearest.includes(leader) ? 0 : leader.blockers.length]),
  );
  const leaders = nearestMisses([...groups.keys()], groups.size).sort(
    (a, b) => (remoteness.get(a) ?? 0) - (remoteness.get(b) ?? 0),
  );
  const shown = leaders.length > MAX_INTENDED_GROUPS + 1 ? leaders.slice(0, MAX_INTENDED_GROUPS) : leaders;
  const rest = leaders.slice(shown.length).map((leader) => groups.get(leader) ?? []);
  const meant = new Set(intended.length < all.length ? intended : []);
  const others = intended.length < all.length ? all.filter((verdict) => isBlocked(verdict) && !meant.has(verdict)) : [];
  return [
    ...(fitting.length > 0 ? [groupOf([[...fitting]], true, say`the pod fits`)] : []),
    ...shown.map((leader, index) => {
      const group = groups.get(leader) ?? [];
      return groupOf([group], true, summaryOf(leader, group.length === 1, index === 0, snapshot));
    }),
    ...(rest.length > 0
      ? [
          groupOf(
            rest,
            true,
            say`other mixes of ${list(
              tally(rest, (blockers) => blockers),
              MAX_OBSTACLES,
            )}`,
          ),
        ]
      : []),
    ...(others.length > 0 ? [unintendedGroup(others)] : []),
  ];
}
