import { nodeRef, refOf } from '../../model/reference.js';
import type { Gap } from '../../model/snapshot.js';
import { kinded, named, plain, render, say, type Text } from '../../model/text.js';
import { ruleToRead } from '../facts/owners/definition.js';
import { type Family, familyOf } from '../facts/owners/family.js';
import { findFixes } from '../fixes/index.js';
import { assessPreemption, compareWithScheduler, groupNodes } from '../node-report/index.js';
import { Budget } from './budget.js';
import { readingOnce, reportingGaps } from './cached-lookup.js';
import { CauseRunner } from './cause-runner.js';
import type { CauseContext, DiagnoseOptions, Sources } from './context.js';
import type { Cause, Diagnosis } from './diagnosis.js';
import { accountForEvidence } from './evidence.js';
import type { RankedFinding } from './finding.js';
import { describeGaps, gapsBearingOn } from './gaps.js';
import { impactOf } from './impact.js';
import { readAhead } from './read-ahead.js';
import { recentChanges } from './recent-changes.js';
import { MAX_SUMMARY, type Report, renderForViewer } from './render-for-viewer.js';
import { subjectOf } from './subject.js';
import type { Target } from './target.js';

const MAX_CAUSES = 4;

function toCause(finding: RankedFinding): Cause<Text> {
  const { code, summary, chain, evidence = [], root, waiting, deadline, autoscalerRefused, lacksRoom } = finding;
  const waitUntil = waiting && deadline ? new Date(deadline).toISOString() : undefined;
  return {
    code,
    summary,
    chain,
    evidence,
    root: root && refOf(root),
    waiting,
    waitUntil,
    autoscalerRefused,
    lacksRoom,
  };
}

function summaryOf([first, ...others]: readonly RankedFinding[]): Text | undefined {
  if (!first) return undefined;
  return others.reduce((summary, { aside }) => {
    const longer = aside && say`${summary} ${aside}`;
    return longer && render(longer).length <= MAX_SUMMARY ? longer : summary;
  }, first.summary);
}

function whatItIsDoing({ stage, record, workload }: CauseContext): Text {
  const node = record.nodeName ? say` on ${named(nodeRef(record.nodeName))}` : plain('');
  if (stage === 'not-created')
    return say`The ${plain(workload?.kind ?? 'workload')} is not stuck: it wants no pod at present.`;
  if (stage === 'terminating') return say`The pod is not stuck in Pending: it is being deleted${node}.`;
  if (stage === 'finished') return say`The pod is not stuck: it has finished, in phase ${record.phase}.`;
  return say`The pod is not stuck: it is running${node} and ready.`;
}

function versionCaveat({ snapshot: { version }, stage }: CauseContext): Text[] {
  if (version.exact || stage !== 'unscheduled') return [];
  return version.reported
    ? [
        say`The scheduler's rules in Kubernetes ${version.reported}: those of 1.${version.minor}, the nearest known, were used.`,
      ]
    : [say`The cluster's version, which is not known: the scheduler's rules of 1.${version.minor} were used.`];
}

async function rulesToRead({ unreadable }: Family, { lookup }: CauseContext): Promise<Text[]> {
  return unreadable
    ? [
        say`What ${kinded(unreadable)} sets. This RBAC rule would allow reading it: ${await ruleToRead(unreadable, lookup)}.`,
      ]
    : [];
}

/** The diagnosis before it is worded for a viewer. Throws a TargetError for a target that cannot be found or read. */
export async function investigate(target: Target, sources: Sources, options: DiagnoseOptions = {}): Promise<Report> {
  const { snapshot, now, onCauseError = () => {} } = sources;
  const budget = new Budget(sources);
  const { giveWay } = budget;
  const gaps: Gap[] = [];
  const reads = readingOnce(budget.lookup);
  const lookup = reportingGaps(reads, (gap) => gaps.push(gap));
  readAhead(target, options.fixes !== false, snapshot, reads);
  const runner = new CauseRunner({ snapshot, lookup, now, giveWay, onCauseError }, options);
  const subject = await subjectOf(target, snapshot, lookup);
  const context = await runner.open(subject);
  const { stage, record, placement } = context;
  const [findings, changes] = await Promise.all([
    runner.findings(context).then((all) => accountForEvidence(all, context)),
    recentChanges(context),
  ]);
  const fixes = options.fixes === false ? [] : await budget.forFixes(() => findFixes(context, findings, runner));
  if (!fixes) context.notChecked(plain('Fixes: the search for them took too long, and was stopped.'));
  const [first] = findings;
  const unscheduled = stage === 'unscheduled';
  await giveWay();
  const nodeGroups = unscheduled ? groupNodes(placement, snapshot) : [];
  await giveWay();
  const family = await familyOf(context);
  const stuck =
    unscheduled || stage === 'starting' || (stage === 'not-created' && first !== undefined && !first.isIntended);
  const since = subject.creator ? (context.events.findLast((event) => event.warning)?.firstAt ?? 0) : record.createdAt;
  return {
    pod: stage === 'not-created' ? null : { namespace: record.namespace, name: record.name },
    workload: family.owner ?? null,
    stage,
    observedAt: new Date(now).toISOString(),
    stuckSince: stuck && since > 0 ? new Date(since).toISOString() : null,
    summary: summaryOf(findings) ?? whatItIsDoing(context),
    causes: findings.slice(0, MAX_CAUSES).map(toCause),
    advice: first && !first.isIntended ? (first.waiting ? 'wait' : 'act') : 'none',
    impact: impactOf(context, family),
    changes: first ? changes : [],
    verdicts: placement.all,
    nodeGroups,
    scheduler: unscheduled ? await compareWithScheduler(context) : null,
    preemption: unscheduled ? await assessPreemption(context) : null,
    fixes: fixes ?? [],
    notes: runner.notes,
    notChecked: [
      ...describeGaps([...gapsBearingOn(context.pod, snapshot), ...gaps]),
      ...(await rulesToRead(family, context)),
      ...versionCaveat(context),
      ...runner.notChecked,
    ],
  };
}

export async function diagnose(target: Target, sources: Sources, options?: DiagnoseOptions): Promise<Diagnosis> {
  return renderForViewer(await investigate(target, sources, options));
}
