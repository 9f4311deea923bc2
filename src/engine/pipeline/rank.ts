import type { ObjectRef } from '../../model/reference.js';
import { identityOf } from '../../model/reference.js';
import type { CauseDefinition } from '../causes/cause.js';
import type { PrecedenceRow } from '../causes/precedence.js';
import { PRECEDENCE } from '../causes/precedence.js';
import { blockedBy } from '../facts/placement.js';
import type { Plugin } from '../filters/blocker.js';
import type { Change, Proposal } from '../proposals/proposal.js';
import type { CauseContext } from './context.js';
import type { Finding, RankedFinding, Variant } from './finding.js';

export interface Found {
  readonly cause: CauseDefinition;
  readonly finding: Finding;
}

export const ROWS = Object.values(PRECEDENCE).flatMap((rows: readonly PrecedenceRow[], tier) =>
  rows.flatMap(({ causes, ...row }) => causes.map((cause) => ({ ...row, cause, tier }))),
);

export const CAUSES: readonly CauseDefinition[] = [...new Set(ROWS.map(({ cause }) => cause))];

const FALLBACK_TIER = Object.keys(PRECEDENCE).indexOf('fallback');

export const isFallback = ({ tier }: RankedFinding) => tier === FALLBACK_TIER;

function positionOf({ cause, finding }: Found): number {
  const rowFor = (variant?: Variant) => ROWS.findIndex((row) => row.cause === cause && row.when === variant);
  const exact = rowFor(finding.variant);
  return exact < 0 ? rowFor() : exact;
}

export function changesSubject({ question, changes }: Proposal, subject: ObjectRef): boolean {
  const isOwn = (change: Change) =>
    change.type === 'template'
      ? !change.of
      : change.type === 'object' && identityOf(change.target) === identityOf(subject);
  return question !== undefined || changes.some(isOwn);
}

/** Applies the precedence table: best first, less what is superseded. A finding only ever affects those after it. */
export function rank(found: readonly Found[], { placement, subject }: CauseContext): RankedFinding[] {
  const nodesRejectedBy = (filter?: Plugin) =>
    filter ? blockedBy(placement.nearest, filter).length : Number.MAX_SAFE_INTEGER;
  const ordered = found
    .map((each) => ({ ...each, position: positionOf(each) }))
    .flatMap((each) => {
      const row = ROWS[each.position];
      return row ? [{ ...each, row, nodes: nodesRejectedBy(row.filter) }] : [];
    })
    .sort((a, b) => a.row.tier - b.row.tier || b.nodes - a.nodes || a.position - b.position);

  const ranked: RankedFinding[] = [];
  for (const { cause, finding, row } of ordered) {
    if (row.tier === FALLBACK_TIER && ranked.length > 0) break;
    if (ranked.some(({ supersedes }) => supersedes.includes(cause.code))) continue;
    const { tier, supersedes = [], keepsTemplate = false } = row;
    const isKept = !keepsTemplate && ranked.some((earlier) => earlier.keepsTemplate);
    ranked.push({
      ...finding,
      code: cause.code,
      tier,
      supersedes: supersedes.map(({ code }) => code),
      keepsTemplate,
      isKept,
      proposals: finding.proposals?.filter((proposal) => !isKept || !changesSubject(proposal, subject)),
    });
  }
  return ranked;
}

/** What a cause's code stands for, in one sentence. */
export const meaningOf = (code: string) => CAUSES.find((cause) => cause.code === code)?.meaning;
