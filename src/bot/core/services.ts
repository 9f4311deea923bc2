import type { Scope } from '../../access/scope.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { Config } from '../../config/schema/config.js';
import type { Environment } from '../../config/schema/environment.js';
import type { Diagnosis, Target } from '../../engine/index.js';
import type { Message } from '../../slack/blocks.js';
import type { AppliedFix, Offer } from '../../slack/offer.js';
import type { MessageRef, SlackSender } from '../../slack/sender.js';
import type { Jobs } from '../../state/jobs.js';
import type { Records } from '../../state/records.js';
import type { Log } from '../../telemetry/log.js';
import type { Metrics } from '../../telemetry/metrics.js';
import type { Episode } from './episode.js';

/** An alert's thread, as the other features know it. */
export interface AlertThread {
  readonly id: string;
  /** Its first message, once that is posted. */
  readonly message?: MessageRef;
  /** Its worst-hit workload, and the namespaces of them all. */
  readonly target: Target;
  readonly namespaces: readonly string[];
}

/** A thread's id is `cluster/random`, so that a button needs to carry nothing else. */
export const clusterOfThread = (id: string) => id.slice(0, Math.max(0, id.indexOf('/')));

/** All that the features ask of each other. They never import each other: ../features.ts fills this in. */
export interface Features {
  /** The thread whose first message this is. */
  threadAt(services: Services, channel: string, ts: string): Promise<AlertThread | undefined>;
  /** The posted thread of the incident that covers a pod or workload, open or lately resolved. */
  findThread(services: WorkerServices, target: Target): Promise<AlertThread | undefined>;
  readThread(services: Services, id: string): Promise<AlertThread | undefined>;
  /** Has a thread's first message show the present state of this workload's fix. */
  noteFix(services: Services, id: string, workload: Target): Promise<unknown>;
  /** Has the typed answers about a workload edited to show the present. */
  refreshAnswers(services: WorkerServices, workload: Target): Promise<void>;
  /** The one state of a pod's or workload's fix, as a reader with this scope may see it. */
  appliedFixOf(services: WorkerServices, target: Target, scope: Scope): Promise<AppliedFix | undefined>;
  /** Adds to the history. It may be called at every look at an incident. */
  noteEpisode(services: WorkerServices, episode: Episode): Promise<void>;
  /** What the history has on a pod or workload that is gone: as a remark, and as an answer with these lines of small print. */
  recall(
    services: WorkerServices,
    wanted: { namespace?: string; name: string },
    scope: Scope,
  ): Promise<{ sentence: string; message(remarks: readonly string[]): Message } | undefined>;
  /** What to show beside each fix of a diagnosis of `target`: a button, or why there is none. */
  offerFixes(services: WorkerServices, target: Target, diagnosis: Diagnosis): Promise<Offer[]>;
}

interface Clock {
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
  readonly features: Features;
}

/** What a job gets: one of these exists for each cluster that the process serves. */
export interface WorkerServices extends Services {
  /** Jobs in the `commands` and `fixes` lanes run before it is ready too, so check `health()`. */
  readonly cluster: Cluster;
}
