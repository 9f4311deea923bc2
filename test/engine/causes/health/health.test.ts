import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { minutesAgo, node, pod, waiting } from '../../../support/objects.js';
import { explainAssigned, writesOf } from '../startup/assigned.js';

const crashing = (exit) =>
  waiting('CrashLoopBackOff', 'back-off 5m0s', {
    phase: 'Running',
    restartCount: 7,
    lastState: { terminated: { reason: 'Error', startedAt: minutesAgo(3), finishedAt: minutesAgo(2), ...exit } },
  });
const unready = (minutes) =>
  waiting('', '', { phase: 'Running', started: true, state: { running: { startedAt: minutesAgo(minutes) } } });
const bare = (options) => explain('shop/task', [node('n1'), pod('shop/task', { on: 'n1', ...options })]);

describe('a crash', () => {
  it.each([
    [{ exitCode: 1 }, /exit code 1\..*restarted 7 times/],
    [{ exitCode: 127 }, /command was not found/],
    [{ exitCode: 0, reason: 'Completed' }, /exit code 0 where it should stay running/],
    [
      { exitCode: 128, reason: 'StartError', message: 'exec: "srv": executable file not found in $PATH' },
      /command `srv` is not found/,
    ],
  ])('is told by its exit: %j', async (exit, words) => {
    const diagnosis = await explainAssigned({ status: crashing(exit) });
    expect(codesOf(diagnosis)).toEqual(['crash-looping']);
    expect(diagnosis.summary).toMatch(words);
  });

  it('keeps the log and the termination message private unless asked', async () => {
    const status = crashing({ exitCode: 1, message: 'dsn=hunter2' });
    const lookup = { logTail: async () => ({ status: 'found', value: ['panic: hunter3'] }) };
    expect(JSON.stringify(await explainAssigned({ status, options: { lookup } }))).not.toContain('hunter');
    const { causes } = await explainAssigned({ status, options: { lookup, logs: true } });
    expect(causes[0].evidence.join()).toMatch(/hunter2.*hunter3/);
  });

  it('for lack of memory asks for a higher limit', async () => {
    const shape = { limits: { memory: '256Mi' }, status: crashing({ exitCode: 137, reason: 'OOMKilled' }) };
    const enter = (value) => explainAssigned({ ...shape, options: { entered: { id: 'memory-limit/main', value } } });
    const diagnosis = await explainAssigned(shape);
    expect(codesOf(diagnosis)).toEqual(['out-of-memory']);
    expect(diagnosis.fixes[0].question.initial).toBe('512Mi');
    expect(Object.values(writesOf(await enter('1Gi')))).toEqual(['1Gi']);
    expect((await enter('512m')).fixes[0].question.error).toContain('above `256Mi`');
  });

  it('is over once the pod is ready again', async () => {
    const { containerStatuses } = crashing({ exitCode: 1 });
    const recovered = [{ ...containerStatuses[0], ready: true, state: { running: { startedAt: minutesAgo(1) } } }];
    expect((await explainAssigned({ status: { containerStatuses: recovered } })).causes).toEqual([]);
  });
});

describe('probes', () => {
  const probe = { httpGet: { path: '/healthz?token=hunter2', port: 8080 } };

  it('explain the restarts that they cause', async () => {
    const diagnosis = await explainAssigned({
      container: { livenessProbe: probe },
      status: crashing({ exitCode: 137 }),
      events: [['Unhealthy', 'Liveness probe failed: HTTP probe failed with statuscode: 500']],
    });
    expect(codesOf(diagnosis)).toEqual(['probe-failing']);
    expect(wordsOf(diagnosis)).toContain('liveness probe (/healthz on port 8080)');
  });

  it('are not blamed for an exit of its own', async () => {
    const events = [['Unhealthy', 'Liveness probe failed: connection refused']];
    const diagnosis = await explainAssigned({
      container: { livenessProbe: probe },
      status: crashing({ exitCode: 1 }),
      events,
    });
    expect(codesOf(diagnosis)).toEqual(['crash-looping']);
  });

  describe('once the events have been rate-limited', () => {
    const ranFor = (seconds, exitCode, events) =>
      explainAssigned({
        container: { livenessProbe: probe },
        status: crashing({ exitCode, startedAt: minutesAgo(2 + seconds / 60) }),
        events,
      });
    const oldKill = [
      ['Killing', 'Container main failed liveness probe, will be restarted', { type: 'Normal', minutes: 9 }],
    ];

    it.each([
      ['probe-failing', 30, 0, oldKill],
      ['probe-failing', 30, 2, oldKill],
      ['probe-failing', 60, 137, []],
      ['crash-looping', 2, 0, oldKill],
      ['crash-looping', 90, 1, oldKill],
      ['crash-looping', 30, 0, []],
      ['crash-looping', 200, 137, []],
    ])('give %s for a run of %d s that ends with %d', async (code, seconds, exitCode, events) => {
      expect(codesOf(await ranFor(seconds, exitCode, events))).toEqual([code]);
    });

    it('say "probably" when only the timing points at them', async () => {
      expect((await ranFor(60, 137, [])).summary).toContain('probably');
    });
  });

  it('are blamed between two kills, when the pod counts as ready', async () => {
    const [status] = crashing({
      exitCode: 0,
      startedAt: minutesAgo(0.6),
      finishedAt: minutesAgo(0.1),
    }).containerStatuses;
    const diagnosis = await explainAssigned({
      container: { livenessProbe: probe },
      status: { containerStatuses: [{ ...status, ready: true, state: { running: { startedAt: minutesAgo(0.1) } } }] },
      events: [['Killing', 'Container main failed liveness probe, will be restarted', { minutes: 0.2 }]],
    });
    expect(codesOf(diagnosis)).toEqual(['probe-failing']);
  });

  it("are not blamed for another container's event", async () => {
    const diagnosis = await explainAssigned({
      container: { livenessProbe: probe },
      status: crashing({ exitCode: 143, startedAt: minutesAgo(9) }),
      events: [['Unhealthy', 'Liveness probe failed: connection refused', { container: 'other' }]],
    });
    expect(codesOf(diagnosis)).toEqual(['crash-looping']);
  });

  it('get no time when they cannot pass as written', async () => {
    const container = { readinessProbe: { httpGet: { port: 'web' } }, ports: [{ name: 'http', containerPort: 80 }] };
    const diagnosis = await explainAssigned({ container, status: unready(0.2) });
    expect([diagnosis.advice, Object.values(writesOf(diagnosis))]).toEqual(['act', ['http']]);
  });

  it('get time to pass', async () => {
    const container = { readinessProbe: probe };
    expect((await explainAssigned({ container, status: unready(0.5) })).advice).toBe('wait');
    expect((await explainAssigned({ container, status: unready(10) })).advice).toBe('act');
  });

  it('may all pass while a readiness gate does not', async () => {
    const status = { conditions: [{ type: 'ContainersReady', status: 'True' }] };
    expect(codesOf(await bare({ readinessGates: [{ conditionType: 'example.test/in-pool' }], status }))).toEqual([
      'readiness-gate-unmet',
    ]);
  });
});

describe('a pod that has ended', () => {
  const exited = (exitCode) => [{ name: 'main', restartCount: 0, state: { terminated: { exitCode } } }];

  it.each([
    ['pod-evicted', { reason: 'Evicted', message: 'The node was low on resource: memory. ' }, 'ran low on memory'],
    [
      'pod-evicted',
      { reason: 'Terminated', message: 'Pod was terminated in response to imminent node shutdown.' },
      'shutdown',
    ],
    [
      'pod-rejected',
      { reason: 'OutOfcpu', message: "Pod was rejected: Node didn't have enough resource: cpu" },
      'OutOfcpu',
    ],
    ['pod-failed', { containerStatuses: exited(3) }, 'exit code 3'],
    ['pod-failed', { reason: 'DeadlineExceeded', message: 'Pod was active longer than the deadline' }, 'deadline'],
  ])('is %s with the status %j', async (code, status, words) => {
    const diagnosis = await bare({ restartPolicy: 'Never', status: { phase: 'Failed', ...status } });
    expect(codesOf(diagnosis)).toEqual([code]);
    expect(wordsOf(diagnosis)).toContain(words);
  });

  it('has no cause if it succeeded', async () => {
    expect(
      (await bare({ restartPolicy: 'Never', status: { phase: 'Succeeded', containerStatuses: exited(0) } })).causes,
    ).toEqual([]);
  });
});

describe('a pod that is being deleted', () => {
  it('is stuck only after its grace period', async () => {
    expect((await bare({ metadata: { deletionTimestamp: minutesAgo(-0.4) } })).causes).toEqual([]);
    expect(codesOf(await bare({ metadata: { deletionTimestamp: minutesAgo(10) } }))).toEqual(['stuck-terminating']);
  });

  it('is waited for during a long grace period, and its hook is named', async () => {
    const diagnosis = await bare({
      metadata: { deletionTimestamp: minutesAgo(-50), deletionGracePeriodSeconds: 3600 },
      container: { lifecycle: { preStop: { exec: { command: ['drain'] } } } },
      status: unready(30),
    });
    expect(diagnosis.advice).toBe('wait');
    expect(diagnosis.summary).toMatch(/deleted 10 minutes ago.*preStop/);
  });

  it('is held by a finalizer even after the kubelet has marked it as ended', async () => {
    const metadata = { deletionTimestamp: minutesAgo(10), finalizers: ['example.test/drain'] };
    expect(codesOf(await bare({ metadata, status: { phase: 'Failed' } }))).toEqual(['stuck-terminating']);
  });

  it('names the finalizer that holds it', async () => {
    const { summary } = await bare({
      metadata: { deletionTimestamp: minutesAgo(10), finalizers: ['example.test/drain'] },
    });
    expect(summary).toContain('example.test/drain');
  });
});
