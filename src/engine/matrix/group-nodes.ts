import { poolOf } from '../../model/node.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { NodeGroup } from '../diagnosis.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import { remembered } from '../filters/filter.js';
import type { Placement } from '../placement.js';
import { agree, join, list, NOTHING, plain, render, say, type Text } from '../text.js';
import { describeObstacle, kindOf } from './obstacle.js';
import { describeHolders, describeMiss, nearestMisses, resourceWords, shortagesOf } from './room.js';

const MAX_NAMES = 5;
const MAX_INTENDED_GROUPS = 5;
const MAX_OBSTACLES = 4;

/** Nodes whose blockers are of the same kinds, in the order met. */
function alike(
  verdicts: readonly Verdict[],
  matters: (blockers: readonly Blocker[]) => readonly Blocker[],
): Verdict[][] {
  const kinds = new Map<Blocker, string>();
  const groups = new Map<string, Verdict[]>();
  for (const verdict of verdicts) {
    let key = '';
    for (const blocker of matters(verdict.blockers)) {
      key += `${blocker.reason === 'insufficient' ? blocker.resource : remembered(kinds, blocker, kindOf)};`;
    }
    remembered(groups, key, (): Verdict[] => []).push(verdict);
  }
  return [...groups.values()];
}

function obstaclesOf(blockers: readonly Blocker[]): Text[] {
  const described = blockers.flatMap((blocker) => describeObstacle(blocker, blockers) ?? []);
  return [...new Map(described.map((text) => [render(text), text])).values()];
}

function groupOf(verdicts: readonly Verdict[], intended: boolean, summary: Text): NodeGroup<Text> {
  const plugins = new Set<Blocker['plugin']>();
  for (const { blockers } of verdicts) for (const { plugin } of blockers) plugins.add(plugin);
  const names = nearestMisses(verdicts, MAX_NAMES).map(({ node }) => node.name);
  return { count: verdicts.length, names, intended, plugins: [...plugins], summary };
}

function intendedGroup(verdicts: readonly Verdict[], leads: boolean, snapshot: Snapshot): NodeGroup<Text> {
  const [nearest] = nearestMisses(verdicts, 1);
  const obstacles = list(obstaclesOf(nearest?.blockers ?? []), MAX_OBSTACLES);
  const [shortage] = nearest ? shortagesOf(nearest) : [];
  if (!nearest || !shortage) return groupOf(verdicts, true, obstacles);
  const holders = leads ? describeHolders(nearest.node, shortage.resource, snapshot) : undefined;
  const held = holders ? say`; its ${resourceWords(shortage.resource)} went to ${holders}` : NOTHING;
  const miss = say`${plain(verdicts.length > 1 ? 'at best, ' : '')}${describeMiss(nearest)}`;
  return groupOf(verdicts, true, say`${obstacles}; ${miss}${held}`);
}

/** Several groups in one line: each obstacle with the number of nodes that have it. */
function tally(groups: readonly Verdict[][], matters: (blockers: readonly Blocker[]) => readonly Blocker[]): Text {
  const totals = new Map<string, { text: Text; nodes: number }>();
  for (const group of groups) {
    for (const text of obstaclesOf(matters(group[0]?.blockers ?? []))) {
      remembered(totals, render(text), () => ({ text, nodes: 0 })).nodes += group.length;
    }
  }
  const commonest = [...totals.values()].sort((a, b) => b.nodes - a.nodes);
  const texts = commonest.map(({ text, nodes }) => (groups.length > 1 ? say`${text} (${nodes})` : text));
  const nodes = groups.reduce((sum, group) => sum + group.length, 0);
  const overlaps = groups.length > 1 && commonest.reduce((sum, total) => sum + total.nodes, 0) > nodes;
  return join([list(texts, MAX_OBSTACLES), ...(overlaps ? [plain('some for several reasons')] : [])], ', ');
}

const EXCLUSIONS: readonly Blocker['reason'][] = ['other-node', 'not-selected', 'volume-elsewhere', 'untolerated'];

/** Why a node is not meant for the pod. Its other blockers do not matter. */
function exclusionOf(blockers: readonly Blocker[]): readonly Blocker[] {
  for (const reason of EXCLUSIONS) {
    const exclusion = blockers.find((blocker) => blocker.reason === reason);
    if (exclusion) return [exclusion];
  }
  return blockers.filter((blocker) => blocker.reason === 'insufficient' && blocker.allocatable === 0n);
}

function unintendedGroup(verdicts: readonly Verdict[]): NodeGroup<Text> {
  const pools = [...new Set(verdicts.map(({ node }) => poolOf(node)))].filter((pool) => pool !== undefined).sort();
  const including = pools.length > 0 ? say`; ${agree(pools.length, 'pool', 'pools')} ${list(pools, 3)}` : NOTHING;
  return groupOf(verdicts, false, say`${tally(alike(verdicts, exclusionOf), exclusionOf)}${including}`);
}

const all = (blockers: readonly Blocker[]) => blockers;

/** Every node in one of at most eight groups: those that fit, those meant for the pod (nearest first), and the rest. */
export function groupNodes(placement: Placement, snapshot: Snapshot): NodeGroup<Text>[] {
  const [meant, nearest] = [new Set(placement.intended), new Set<Verdict | undefined>(placement.nearest)];
  const blocked = (verdict: Verdict) => verdict.blockers.length > 0;
  const groups = alike(placement.intended.filter(blocked), all);
  const leaders = new Map(groups.flatMap((group) => nearestMisses(group, 1).map((leader) => [leader, group] as const)));
  const remoteness = (leader: Verdict) => (nearest.has(leader) ? 0 : leader.blockers.length);
  const ordered = nearestMisses([...leaders.keys()], leaders.size)
    .sort((a, b) => remoteness(a) - remoteness(b))
    .map((leader) => leaders.get(leader) ?? []);
  const shown = ordered.length > MAX_INTENDED_GROUPS + 1 ? ordered.slice(0, MAX_INTENDED_GROUPS) : ordered;
  const rest = ordered.slice(shown.length);
  const others = placement.all.filter((verdict) => blocked(verdict) && !meant.has(verdict));
  return [
    ...(placement.fitting.length > 0 ? [groupOf(placement.fitting, true, say`the pod fits`)] : []),
    ...shown.map((group, index) => intendedGroup(group, index === 0, snapshot)),
    ...(rest.length > 0 ? [groupOf(rest.flat(), true, tally(rest, all))] : []),
    ...(others.length > 0 ? [unintendedGroup(others)] : []),
  ];
}
