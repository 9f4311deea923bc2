import { connect } from '../../cluster/api/client.js';
import { LiveLookup } from '../../cluster/live/lookup.js';
import type { Config } from '../../config/schema/config.js';
import {
  type DiagnoseOptions,
  type ForecastOptions,
  type ForecastReport,
  forecast,
  investigate,
  type OriginSettings,
  type PlannedChange,
  type Report,
  shellWord,
  type Target,
  TargetError,
} from '../../engine/index.js';
import { originSettingsOf } from '../../gitops/origin-settings.js';
import type { Lookup } from '../../model/lookup.js';
import type { Snapshot } from '../../model/snapshot.js';
import { getOrCompute } from '../../util/memo.js';
import { yieldIfBusy } from '../../util/yield.js';
import { Refusal } from './refusal.js';
import type { WorkerServices } from './services.js';
import { lookUpTarget } from './target.js';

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

/** The topmost built-in workload above a pod or workload; the target itself if it has none, or is gone. */
export function workloadOf(services: WorkerServices, target: Target): Promise<Target> {
  return withSnapshot(services, (snapshot) => {
    const object = lookUpTarget(target, snapshot);
    const { kind, namespace, name } = (object && snapshot.workloadOf(object)) ?? target;
    return { kind, namespace, name };
  });
}

/** A command that is copied from Slack must not run on whichever cluster its reader last used. */
function withContext(report: Report, { clusters }: Config, cluster: string): Report {
  const context = clusters.find(({ name }) => name === cluster)?.context ?? (cluster === 'default' ? '' : cluster);
  const aimed = (command: string) =>
    command.replace(
      /^kubectl |(?<=\| )kubectl (?=create -f -[^']*$)/,
      () => `kubectl ${shellWord(`--context=${context}`)} `,
    );
  return context
    ? { ...report, fixes: report.fixes.map((fix) => ({ ...fix, commands: fix.commands.map(aimed) })) }
    : report;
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
    const report = await investigate(target, sources, {
      logs: config.diagnosis.logLines,
      origins: originsOf(services),
      ...options,
    });
    return withContext(report, config, cluster.name);
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    if (error.problem === 'not-found') throw new Refusal(error.message, 'gone');
    if (error.problem === 'over-budget') log.error({ cluster: cluster.name, target }, error.message);
    throw new Refusal(cluster.health().reason ?? error.message);
  } finally {
    stopTimer();
  }
}

let lastForecast: Promise<unknown> = Promise.resolve();

/** One at a time, since a large one takes as much memory as the cache. Throws a `Refusal` for nodes that cannot be found. */
export async function forecastChange(
  { cluster, clock }: WorkerServices,
  snapshot: Snapshot,
  change: PlannedChange,
  options: ForecastOptions,
): Promise<ForecastReport> {
  const sources = { snapshot, lookup: cluster.lookup, now: clock.now(), giveWay: yieldIfBusy };
  const report = lastForecast.then(() => forecast(change, sources, options));
  lastForecast = report.then(noop, noop);
  return report.catch((error: unknown) => {
    throw error instanceof TargetError ? new Refusal(error.message) : error;
  });
}

function noop(): void {}
