import type { Cluster } from '../../cluster/cluster.js';
import type { Config } from '../../config/schema/config.js';
import type { Environment } from '../../config/schema/environment.js';
import type { SlackSender } from '../../slack/sender.js';
import type { Jobs } from '../../state/jobs.js';
import type { Records } from '../../state/records.js';
import type { Log } from '../../telemetry/log.js';
import type { Metrics } from '../../telemetry/metrics.js';

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
}

/** What every process has, a gateway included. */
export interface Services {
  readonly config: Config;
  readonly env: Environment;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly clock: Clock;
  readonly records: Records;
  readonly jobs: Jobs;
  readonly slack: SlackSender;
}

/** What a job gets: one of these exists for each cluster that the process serves. */
export interface WorkerServices extends Services {
  /** Jobs in the `commands` and `fixes` lanes run before it is ready too, so check `health()`. */
  readonly cluster: Cluster;
}
