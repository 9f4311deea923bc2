import { describe, expect, it } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { minutesAgo, object, waiting } from '../../../support/objects.js';
import { explainAssigned, offersSteps, writesOf } from '../startup/assigned.js';

const RUNC = 'failed to create containerd task: OCI runtime create failed: unable to start container process: ';
const lastState = (exit) => ({ terminated: { startedAt: minutesAgo(2), finishedAt: minutesAgo(2), ...exit } });
const ended = (exit, reason = 'CrashLoopBackOff', message = 'back-off') =>
  waiting(reason, message, { phase: 'Running', restartCount: 4, lastState: lastState(exit) });
const refused = (words) => ended({ exitCode: 128, reason: 'StartError', message: RUNC + words });
const settings = object('v1', 'ConfigMap', 'shop/settings', { data: { 'app.conf': '', 'log.conf': '' } });
const volumes = [{ name: 'conf', configMap: { name: 'settings' } }];

describe('a program that cannot be started', () => {
  it('has the same cause in back-off as right after an attempt', async () => {
    const message = `${RUNC}exec: "srv": executable file not found in $PATH: unknown`;
    const fresh = ended({ exitCode: 128, reason: 'StartError', message }, 'RunContainerError', message);
    expect(codesOf(await explainAssigned({ status: fresh }))).toEqual(['crash-looping']);
  });

  it.each([
    ['exec: "psql -W hunter2": executable file not found in $PATH: unknown', /one word/],
    [
      String.raw`environment variable value can't contain null(\x00): "STORE=hunter2\x00": unknown`,
      /`STORE` holds binary/,
    ],
  ])('is explained without the private part of: %s', async (words, expected) => {
    const diagnosis = await explainAssigned({ status: refused(words), events: [['Failed', `Error: ${RUNC}${words}`]] });
    expect(diagnosis.summary).toMatch(expected);
    expect(JSON.stringify(diagnosis)).not.toContain('hunter2');
  });

  it('is read from the newest event while the status lags behind', async () => {
    const events = [['Failed', 'Error: failed to generate spec: no command specified', { container: 'main' }]];
    expect(codesOf(await explainAssigned({ status: waiting('ContainerCreating'), events }))).toEqual([
      'container-not-created',
    ]);
  });

  it('is made executable when it comes from a ConfigMap', async () => {
    const diagnosis = await explainAssigned({
      volumes,
      container: { volumeMounts: [{ name: 'conf', mountPath: '/scripts' }] },
      status: refused('exec: "/scripts/app.conf": permission denied'),
      objects: [settings],
    });
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/volumes/0/configMap/defaultMode': 0o555 });
  });

  it('is traced to a variable that is too long, which only its log would show', async () => {
    const diagnosis = await explainAssigned({
      container: { envFrom: [{ configMapRef: { name: 'big' } }] },
      status: ended({ exitCode: 255 }),
      objects: [object('v1', 'ConfigMap', 'shop/big', { data: { RULES: 'x'.repeat(200_000) } })],
    });
    expect(diagnosis.summary).toContain('variable `RULES` is too long');
  });
});

describe('a volume that cannot be put in its place', () => {
  const mounting = (mount, more = {}) =>
    explainAssigned({
      volumes,
      container: { volumeMounts: [{ name: 'conf', ...mount }] },
      status: refused(`error mounting "/var/lib/kubelet/x" to rootfs at "${mount.mountPath}": not a directory`),
      objects: [settings],
      ...more,
    });

  it.each([
    [{ mountPath: '/etc/app.conf', subPath: 'app.cnf' }, 'subPath', 'app.conf'],
    [{ mountPath: '/etc/app.conf' }, 'subPath', 'app.conf'],
    [{ mountPath: '/etc', subPath: 'log.conf' }, 'mountPath', '/etc/log.conf'],
  ])('is corrected from the keys of its ConfigMap: %j', async (mount, field, value) => {
    const diagnosis = await mounting(mount);
    expect(writesOf(diagnosis)).toEqual({ [`/spec/template/spec/containers/0/volumeMounts/0/${field}`]: value });
    expect(diagnosis.fixes[0].proof).toBe('modelled');
  });

  it("gets no patch where the keys are a Secret's", async () => {
    const secret = { volumes: [{ name: 'conf', secret: { secretName: 'tls' } }] };
    const diagnosis = await mounting({ mountPath: '/etc/tls.crt', subPath: 'tls.cert' }, secret);
    expect(diagnosis.summary).toContain('one is a file and the other a directory');
    expect(offersSteps(diagnosis)).toBe(false);
  });

  it('is only suspected when the container starts and then crashes', async () => {
    const diagnosis = await mounting(
      { mountPath: '/app/app.conf', subPath: 'app.cnf' },
      { status: ended({ exitCode: 1 }) },
    );
    expect(wordsOf(diagnosis)).toMatch(/exit code 1.*This may be why: its subPath app\.cnf/s);
  });
});

describe('a postStart hook', () => {
  const container = { lifecycle: { postStart: { exec: { command: ['warm'] } } } };
  const started = (minutes, name = 'main') => [
    'Started',
    `Started container ${name}`,
    { type: 'Normal', minutes, container: name },
  ];
  const creating = (events, more = {}) =>
    explainAssigned({ container, status: waiting('ContainerCreating'), events, ...more });

  it('that hangs is waited for briefly', async () => {
    const late = await creating([started(10)]);
    expect([codesOf(late), late.advice]).toEqual([['hook-failing'], 'act']);
    expect((await creating([started(1)])).advice).toBe('wait');
  });

  it('has returned once the kubelet has gone on to the next container', async () => {
    const containers = [
      { name: 'main', image: 'app:1', ...container },
      { name: 'next', image: 'next:1' },
    ];
    const status = waiting('ContainerCreating');
    status.containerStatuses.push({ ...status.containerStatuses[0], name: 'next' });
    const pulling = ['Pulling', 'Pulling image "next:1"', { type: 'Normal', minutes: 9, container: 'next' }];
    expect(codesOf(await creating([started(10), pulling], { containers, status }))).toEqual(['image-pulling']);
  });

  it('is only suspected once the events have expired', async () => {
    expect((await creating([])).summary).toMatch(/cause is unknown.*postStart/);
  });

  it('that fails explains a clean exit, but not a crash', async () => {
    const events = [['FailedPostStartHook', 'PostStartHook failed', { minutes: 9 }]];
    const codes = async (exitCode) =>
      codesOf(await explainAssigned({ container, events, status: ended({ exitCode }) }));
    expect([await codes(0), await codes(1)]).toEqual([['hook-failing'], ['crash-looping']]);
  });
});
