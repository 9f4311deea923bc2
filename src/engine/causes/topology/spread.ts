import { labelOf } from '../../../model/labels.js';
import type { SpreadConstraint } from '../../../model/raw.js';
import { list, say, type Text } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { type BlockerOf, blockedBy } from '../../facts/placement.js';
import type { Verdict } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import { type Change, editTemplate, type Proposal } from '../../proposals/proposal.js';

type SpreadBlocker = BlockerOf<'PodTopologySpread'>;

/** The first objection of this kind that a spread constraint has to one of the nearest nodes. */
export function spreadBlocker<Reason extends SpreadBlocker['reason']>(
  reason: Reason,
  { placement, pod }: CauseContext,
) {
  const isWanted = (blocker: SpreadBlocker): blocker is SpreadBlocker & { reason: Reason } => blocker.reason === reason;
  const blocked = blockedBy(placement.nearest, 'PodTopologySpread').filter(({ by }) => by.some(isWanted));
  const blocker = blocked[0]?.by.find(isWanted);
  const constraint = blocker && pod.spec.topologySpreadConstraints?.[blocker.constraint];
  return blocker && constraint && { blocker, constraint, blocked };
}

export interface Skew {
  readonly constraint: SpreadConstraint;
  readonly key: string;
  readonly counts: ReadonlyMap<string, number>;
  /** The domains with the fewest matching pods, and their nodes. */
  readonly emptiest: readonly string[];
  readonly fewest: number;
  readonly nodesThere: readonly Verdict[];
  readonly lacksDomains: boolean;
}

export const skewOf = memoize(findSkew);

function findSkew(context: CauseContext): Skew | undefined {
  const { blocker, constraint } = spreadBlocker('skew', context) ?? {};
  if (!blocker || !constraint) return undefined;
  const { counts, topologyKey: key } = blocker;
  const fewest = [...counts.values()].reduce((least, pods) => Math.min(least, pods), Number.POSITIVE_INFINITY);
  const emptiest = [...counts]
    .filter(([, pods]) => pods === fewest)
    .map(([domain]) => domain)
    .sort();
  const nodesThere = context.placement.all.filter(
    ({ node }) => counts.get(labelOf(node.labels, key) ?? '\0') === fewest,
  );
  return { constraint, key, counts, emptiest, fewest, nodesThere, lacksDomains: blocker.minimum < fewest };
}

export function describeCounts({ key, counts, constraint }: Skew): Text {
  const domains = [...counts]
    .sort(([a, x], [b, y]) => x - y || a.localeCompare(b))
    .map(([domain, pods]) => say`${domain} has ${pods}`);
  return say`The spread over ${key} allows a skew of ${constraint.maxSkew}; of its pods, ${list(domains, 4)}.`;
}

/** A pod has at most one hard constraint for each key. */
export function editConstraint(key: string, edit: (constraint: SpreadConstraint) => void): Change {
  return editTemplate(({ spec }) => {
    const constraint = spec.topologySpreadConstraints?.find(
      ({ topologyKey, whenUnsatisfiable }) => topologyKey === key && whenUnsatisfiable === 'DoNotSchedule',
    );
    if (constraint) edit(constraint);
  });
}

/** None where the pod has a soft constraint on that key already: the API server refuses two alike. */
export function softenSpread(key: string, { pod }: CauseContext): Proposal[] {
  if (
    pod.spec.topologySpreadConstraints?.some(
      ({ topologyKey, whenUnsatisfiable }) => topologyKey === key && whenUnsatisfiable !== 'DoNotSchedule',
    )
  )
    return [];
  const soften = editConstraint(key, (constraint) => {
    constraint.whenUnsatisfiable = 'ScheduleAnyway';
    delete constraint.minDomains;
  });
  return [
    {
      title: say`Make the spread over ${key} a preference (${'ScheduleAnyway'})`,
      fidelity: 'relaxes',
      changes: [soften],
      warnings: [say`Replicas may then bunch up, and nothing spreads them again later.`],
    },
  ];
}
