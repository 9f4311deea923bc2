import { connect } from '../../cluster/api/client.js';
import { LiveLookup } from '../../cluster/live/lookup.js';
import type { OriginSettings } from '../../engine/index.js';
import { type DiagnoseOptions, investigate, type Report, type Target, TargetError } from '../../engine/index.js';
import { originSettingsOf } from '../../gitops/origin-settings.js';
import type { Lookup } from '../../model/lookup.js';
import type { Snapshot } from '../../model/snapshot.js';
import { getOrCompute } from '../../util/memo.js';
import { yieldIfBusy } from '../../util/yield.js';
import { Refusal } from './refusal.js';
import type { WorkerServices } from './services.js';

/** The only place that pins the cache. A pin that is never released keeps a copy of every object that changes. */
export async function withSnapshot<T>(
  { cluster }: WorkerServices,
  use: (snapshot: Snapshot) => T | Promise<T>,
): Promise<T> {
  const { snapshot, release } = cluster.pin();
  try {
    return await use(snapshot);
  } finally {
    release();
  }
}

const origins = new WeakMap<object, OriginSettings>();

/** What the config says about where this cluster's objects come from. A hub is connected to once. */
export function originsOf({ cluster, config, env, log }: WorkerServices): OriginSettings {
  return getOrCompute(origins, cluster, () =>
    originSettingsOf(config.gitops, cluster.name, (context) => {
      try {
        return new LiveLookup(connect({ context, kubeconfig: env.KUBECONFIG }));
      } catch (err) {
        log.error({ err, context }, "Argo CD's hub cannot be reached, so its Applications are not read.");
        return undefined;
      }
    }),
  );
}

/** Every diagnosis that the bot makes. Throws a `Refusal` if the target cannot be read, or is `gone`. */
export async function diagnoseTarget(
  services: WorkerServices,
  snapshot: Snapshot,
  target: Target,
  { lookup = services.cluster.lookup, ...options }: DiagnoseOptions & { lookup?: Lookup } = {},
): Promise<Report> {
  const { cluster, clock, config, log, metrics } = services;
  const onCauseError = (cause: string, err: unknown) => {
    log.error({ err, cluster: cluster.name, cause, target }, 'A cause threw, and was left out of the diagnosis.');
    metrics.causeErrors.inc({ cluster: cluster.name, cause });
  };
  const sources = { snapshot, lookup, now: clock.now(), giveWay: yieldIfBusy, onCauseError };
  const stopTimer = metrics.diagnosisSeconds.startTimer({ cluster: cluster.name });
  try {
    return await investigate(target, sources, {
      logs: config.diagnosis.logLines,
      origins: originsOf(services),
      ...options,
    });
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    if (error.problem === 'not-found') throw new Refusal(error.message, 'gone');
    if (error.problem === 'over-budget') log.error({ cluster: cluster.name, target }, error.message);
    throw new Refusal(cluster.health().reason ?? error.message);
  } finally {
    stopTimer();
  }
}
