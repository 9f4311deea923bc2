import { createHash } from 'node:crypto';
import { identityOf } from '../../../model/reference.js';
import {
  byImpact,
  type Counts,
  diagnosisGistOf,
  type Ending,
  type Incident,
  isOpen,
  isOutage,
  type Lull,
} from './incident.js';
import { type IncidentSubject, subjectNamed } from './subject.js';
import { isSnoozed, type Thread } from './thread.js';

/** One workload, as a message shows it. */
export interface AlertRow {
  readonly subject: IncidentSubject;
  readonly target: Incident['target'];
  readonly counts: Counts;
  readonly outage: boolean;
  readonly since: number;
  readonly cause:
    | { readonly code: string; readonly summary: string; readonly waiting: boolean; readonly overdue?: boolean }
    | undefined;
  /** `fixing`: a fix has been applied, and its pods are starting. */
  readonly lull: Lull | 'fixing' | undefined;
  readonly ended: { readonly how: Ending; readonly at: number } | undefined;
}

/** A thread's workloads, the worst hit first. */
export interface Overview {
  readonly open: readonly AlertRow[];
  readonly ended: readonly AlertRow[];
  /** Whether all the open ones are stuck on one object. */
  readonly oneRoot: boolean;
  readonly owners: readonly string[];
  readonly caveats: readonly string[];
}

export function rowOf(incident: Incident): AlertRow {
  const { key, target, counts, episode, shortfall, cause, lastingCause } = incident;
  const shown = isOpen(incident) && !shortfall?.lull ? cause : lastingCause;
  return {
    subject: subjectNamed(key),
    target,
    counts,
    outage: isOutage(counts),
    since: episode?.since ?? 0,
    cause: shown && { code: shown.code, summary: shown.summary, waiting: shown.waiting, overdue: shown.overdue },
    lull: isOpen(incident) ? shortfall?.lull?.why : undefined,
    ended: episode?.ended,
  };
}

const distinct = (values: (string | undefined)[]) => [...new Set(values.filter((value) => value !== undefined))].sort();

/** `fixing` is the workload whose pods are starting after a fix. */
export function overviewOf(members: readonly Incident[], fixing?: Incident['target']): Overview {
  const openRow = (incident: Incident): AlertRow =>
    fixing && identityOf(fixing) === identityOf(incident.target)
      ? { ...rowOf(incident), cause: incident.lastingCause, lull: 'fixing' }
      : rowOf(incident);
  const ranked = members.toSorted(byImpact);
  const open = ranked.filter(isOpen);
  const root = open[0]?.cause?.root;
  return {
    open: open.map(openRow),
    ended: ranked.filter((member) => !isOpen(member)).map(rowOf),
    oneRoot: root !== undefined && open.every(({ cause }) => cause?.root === root),
    owners: distinct(open.map(({ route }) => route.owner)),
    caveats: distinct(open.map(({ route }) => route.caveat)),
  };
}

const MINUTE_MS = 60_000;

/** Slack allows 50 edits a minute in all, so the time shown moves in ever larger steps. */
function ageStep(ageMs: number): number {
  const minutes = ageMs < 10 * MINUTE_MS ? 1 : ageMs < 120 * MINUTE_MS ? 5 : 60;
  return Math.floor(ageMs / (minutes * MINUTE_MS)) * minutes;
}

/** Changes when the first message should. */
export function digestOfDisplay(thread: Thread, members: readonly Incident[], stale: boolean, now: number): string {
  const open = members.filter(isOpen).sort(byImpact);
  const since = open.reduce((earliest, { episode }) => Math.min(earliest, episode?.since ?? now), now);
  const latest = members.reduce((last, { episode }) => Math.max(last, episode?.ended?.at ?? 0), 0);
  const rows = open.map((row) => [row.key, row.counts, diagnosisGistOf(row), row.shortfall?.lull, row.route]);
  const facts = open.length > 0 ? [rows, ageStep(now - since), stale, isSnoozed(thread, now)] : [latest];
  return createHash('sha256')
    .update(JSON.stringify([thread.revision, facts]))
    .digest('base64url')
    .slice(0, 16);
}
