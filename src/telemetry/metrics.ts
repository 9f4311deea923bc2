import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export function createMetrics() {
  const registry = new Registry();
  const named = <Label extends string>(name: string, help: string, labelNames: Label[]) => ({
    name: `why_pending_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    registry,
    stuckPods: new Gauge(named('stuck_pods', 'Stuck pods, by their first cause.', ['cluster', 'cause'])),
    stuckPodsByNamespace: new Gauge(
      named('namespace_stuck_pods', 'Stuck pods, by namespace and first cause.', ['cluster', 'namespace', 'cause']),
    ),
    healthy: new Gauge(named('healthy', '1 while this process could send an alert, else 0.', [])),
    diagnosisSeconds: new Histogram({
      ...named('diagnosis_duration_seconds', 'The time that one diagnosis takes.', ['cluster']),
      buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    }),
    causeErrors: new Counter(
      named('cause_errors_total', 'Causes that threw, and were left out.', ['cluster', 'cause']),
    ),
    queueDepth: new Gauge(named('queue_depth', 'Jobs that wait, delayed ones included.', ['cluster', 'lane'])),
    cacheAgeSeconds: new Gauge(
      named('cache_age_seconds', 'The time since the cache was last known to be current.', ['cluster']),
    ),
    cacheStale: new Gauge(named('cache_stale', '1 while the cluster cannot be read, else 0.', ['cluster'])),
    slackErrors: new Counter(named('slack_errors_total', 'Failed calls to Slack.', ['method', 'error'])),
    fixes: new Counter(named('fixes_total', 'Attempts to apply or undo a fix, by outcome.', ['cluster', 'outcome'])),
    jobs: new Counter(named('jobs_total', 'Job runs, by outcome.', ['job', 'outcome'])),
    watchedWorkloads: new Gauge(named('watched_workloads', 'Workloads that the watcher is tracking.', ['cluster'])),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
