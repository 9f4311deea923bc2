import { alertScope, covers, type Scope } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { Diagnosis } from '../../engine/index.js';
import { renderForViewer } from '../../engine/index.js';
import { withSnapshot } from '../core/diagnose.js';
import { Refusal } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import { type AlertView, servesAll } from './messages/first-message.js';
import { diagnoseStuck } from './observe.js';
import type { Incident } from './rules/incident.js';
import type { PublishContext } from './rules/news.js';
import { type Overview, overviewOf } from './rules/overview.js';
import { isSnoozed, type Thread } from './rules/thread.js';

/** Without one, the message falls back on the stored cause: a fault in the search for fixes must not cost the alert. */
async function freshDiagnosis(services: WorkerServices, { open, oneRoot }: Overview, scope: Scope) {
  const [worst] = open;
  if (!worst || worst.lull || (open.length > 1 && !oneRoot)) return undefined;
  if (services.cluster.health().stale) return 'unread';
  try {
    return await withSnapshot(services, async (snapshot): Promise<Diagnosis | undefined> => {
      const report = await diagnoseStuck(services, worst, snapshot, { fixes: true });
      if (!report) return undefined;
      const fixes = open.length > 1 ? report.fixes.filter(servesAll) : report.fixes;
      return renderForViewer({ ...report, fixes }, viewerOf(scope, snapshot));
    });
  } catch (error) {
    if (error instanceof Refusal) return 'unread';
    services.log.error({ err: error, target: worst.target }, 'The diagnosis for an alert failed.');
    return undefined;
  }
}

/** The thread as `channel` may see it. */
export async function viewOf(
  services: WorkerServices,
  thread: Thread,
  members: readonly Incident[],
  channel: string,
  { now, stale }: PublishContext,
): Promise<AlertView> {
  const { config, cluster } = services;
  const scope = alertScope(config, cluster.name, channel, [...new Set(members.map(({ target }) => target.namespace))]);
  const visible = members.filter(({ target }) => covers(scope, target.namespace));
  const fixed = visible.length === 1 ? visible[0]?.target : thread.fixed;
  const applied =
    fixed && covers(scope, fixed.namespace) ? await services.features.appliedFixOf(services, fixed, scope) : undefined;
  const overview = overviewOf(visible, applied?.state === 'starting' ? applied.workload : undefined);
  const fresh = await freshDiagnosis(services, overview, scope);
  const diagnosis = fresh === 'unread' ? undefined : fresh;
  const target = overview.open[0]?.target;
  return {
    cluster: cluster.name,
    thread,
    snoozed: isSnoozed(thread, now),
    overview,
    withheld: members.length - visible.length,
    diagnosis,
    applied,
    offers: diagnosis && target ? await services.features.offerFixes(services, target, diagnosis) : [],
    docsUrl: config.diagnosis.docsUrl,
    stale: stale || fresh === 'unread',
    now,
  };
}
