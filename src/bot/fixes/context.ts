import { groupsFor } from '../../access/operators.js';
import { channelScope } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { DiagnoseOptions, Diagnosis } from '../../engine/index.js';
import { investigate, renderForViewer, type Target, TargetError } from '../../engine/index.js';
import { LockBusyError, PermanentFailure, RetryAfter } from '../../state/errors.js';
import { sourcesOf } from '../core/diagnose.js';
import type { WorkerServices } from '../core/services.js';
import { Operator, Refusal } from './operator.js';
import { FixRequest } from './request.js';
import type { Signed } from './signer.js';
import { REQUEST_JOBS } from './specs.js';
import { storesOf } from './stores.js';

const LOCK_RETRY_MS = 300;

/** A job that we did not sign names nobody who can be trusted, so it goes to the log alone. */
export function verified(services: WorkerServices, action: FixRequest['action'], payload: Signed): FixRequest {
  const request = storesOf(services).signer.verify(REQUEST_JOBS[action].name, payload, FixRequest);
  if (request?.offer.cluster === services.cluster.name) return request;
  services.metrics.fixes.inc({ cluster: services.cluster.name, outcome: 'forged' });
  throw new PermanentFailure(`A job to ${action} a fix was dropped: it is forged, or was signed with another key.`);
}

export function operatorOf({ cluster, config }: WorkerServices, { person }: FixRequest): Operator {
  if (!cluster.api) throw new Refusal('This cluster is a saved copy, which cannot be changed.');
  const { enabled, operators } = config.remediation;
  return new Operator(cluster.api, person.id, (namespace) =>
    enabled ? groupsFor(operators, person, cluster.name, namespace) : [],
  );
}

/** Holds the lock of every object of an offer. A job that finds one taken comes back later, and so blocks no worker. */
export async function withLocks<T>(
  { records, cluster }: WorkerServices,
  { offer }: FixRequest,
  work: (confirm: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const nest = ([name, ...rest]: string[], confirm: () => Promise<void>): Promise<T> =>
    name === undefined
      ? work(confirm)
      : records.withLock(`fix/${cluster.name}/${name}`, (lock) =>
          nest(rest, () => confirm().then(() => lock.confirm())),
        );
  try {
    return await nest(offer.objects, async () => {});
  } catch (error) {
    throw error instanceof LockBusyError ? new RetryAfter(LOCK_RETRY_MS) : error;
  }
}

export function requireFreshCache({ cluster }: WorkerServices): void {
  const { stale, reason = 'The bot is still loading the cluster.' } = cluster.health();
  if (stale) throw new Refusal(`The view of the cluster is stale, and no fix is applied until it is fresh. ${reason}`);
}

/** A fresh diagnosis, worded for the place of the click; undefined if the target no longer exists. */
export async function diagnoseFor(
  services: WorkerServices,
  { offer, place }: FixRequest,
  target: Target,
  options: DiagnoseOptions,
): Promise<Diagnosis | undefined> {
  const { cluster, config } = services;
  const scope = [
    ...channelScope(config, cluster.name, place.channel),
    ...offer.namespaces.filter((name) => name !== null),
  ];
  const { snapshot, release } = cluster.pin();
  try {
    const sources = sourcesOf(services, snapshot);
    const report = await investigate(target, sources, { logs: config.diagnosis.logLines, ...options });
    return renderForViewer(report, viewerOf(scope, snapshot));
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    if (error.problem === 'not-found') return undefined;
    throw new Refusal(error.message);
  } finally {
    release();
  }
}
