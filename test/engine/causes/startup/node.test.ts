import { describe, expect, it } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { deployment, minutesAgo, NOW, node, object, waiting, withPods } from '../../../support/objects.js';
import { explainAssigned, offersSteps, writesOf } from './assigned.js';

const creating = waiting('ContainerCreating');
const sandbox = (words, more) => [
  'FailedCreatePodSandBox',
  `Failed to create pod sandbox: rpc error: code = Unknown desc = ${words}`,
  more,
];
const network = 'failed to setup network for sandbox "1f2e": ';

describe('the sandbox', () => {
  it.each([
    ['pod-addresses-exhausted', `${network}add cmd: failed to assign an IP address to container`],
    [
      'pod-addresses-exhausted',
      `${network}failed to allocate for range 0: no IP addresses available in range set: 10.4.1.1-10.4.1.14`,
    ],
    [
      'pod-addresses-exhausted',
      `${network}unable to allocate IP via local cilium agent: [POST /ipam][502] postIpamFailure range is full`,
    ],
    [
      'pod-addresses-exhausted',
      `${network}failed to request IPv4 addresses: Assigned 0 out of 1 requested IPv4 addresses; No more free affine blocks`,
    ],
    [
      'pod-addresses-exhausted',
      `${network}IPAM Invoker Add failed with error: Failed to get IP address from CNS: not enough IPs available`,
    ],
    ['pod-addresses-exhausted', `${network}Failed to allocate address: No available addresses`],
    ['runtime-handler-missing', 'failed to get sandbox runtime: no runtime for "runsc" is configured'],
    ['runtime-handler-missing', 'failed to find runtime handler kata from runtime list map[runc:0xc0]'],
    [
      'sandbox-failed',
      `${network}loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file or directory`,
    ],
    ['sandbox-failed', `${network}unable to allocate IP via local cilium agent: connection refused`],
    ['sandbox-failed', 'failed to get sandbox image "example.test/pause:3.9": not found'],
  ])('fails as %s on: %s', async (code, words) => {
    expect(codesOf(await explainAssigned({ status: creating, events: [sandbox(words)] }))).toEqual([code]);
  });

  it('is needed again after the node has restarted, whatever the containers did before', async () => {
    const status = waiting('', '', { phase: 'Running', state: { terminated: { exitCode: 255, reason: 'Unknown' } } });
    status.conditions.push({ type: 'PodReadyToStartContainers', status: 'False' });
    const diagnosis = await explainAssigned({ status, events: [sandbox(`${network}plugin type="calico" failed`)] });
    expect(codesOf(diagnosis)).toEqual(['sandbox-failed']);
  });

  it('is judged by its newest failure, and not at all once a container has run', async () => {
    const events = [
      sandbox('failed to assign an IP address to container', { minutes: 9 }),
      sandbox('context deadline exceeded'),
    ];
    expect(codesOf(await explainAssigned({ status: creating, events }))).toEqual(['sandbox-failed']);
    expect(codesOf(await explainAssigned({ status: waiting('ErrImageNeverPull'), events }))).toEqual([
      'image-never-pulled',
    ]);
  });

  it.each([
    'MountVolume.SetUp failed for volume "sock" : hostPath type check failed: /var/run/docker.sock is not a socket file',
    'MountVolume.NewMounter initialization failed for volume "local-1" : path "/mnt/disk1" does not exist',
  ])('is never reached when: %s', async (message) => {
    expect(codesOf(await explainAssigned({ status: creating, events: [['FailedMount', message]] }))).toEqual([
      'host-path-missing',
    ]);
  });
});

describe('a host path', () => {
  it.each([
    ['File', 'hostPath type check failed: /srv/x is not a file', /missing on .*, or is not a file/, /if it is there/],
    ['DirectoryOrCreate', 'hostPath type check failed: /srv/x is not a directory', /exists on/, /^Correct/],
    ['FileOrCreate', 'open /srv/x: no such file or directory', /folder `\/srv` does not exist/, /^Create `\/srv` /],
    ['DirectoryOrCreate', 'mkdir /srv/x: read-only file system', /cannot create .*read-only/, /can be written/],
  ])('of type %s is read against that type on: %s', async (type, words, summary, fix) => {
    const diagnosis = await explainAssigned({
      status: creating,
      volumes: [{ name: 'v', hostPath: { path: '/srv/x', type } }],
      events: [['FailedMount', `MountVolume.SetUp failed for volume "v" : ${words}`]],
    });
    expect(codesOf(diagnosis)).toEqual(['host-path-missing']);
    expect(diagnosis.summary).toMatch(summary);
    expect(diagnosis.fixes[0].title).toMatch(fix);
  });
});

describe("the pod's own mistake in its sandbox", () => {
  it('is not blamed on the node', async () => {
    const words =
      'failed to construct FQDN, FQDN a.b.c is too long (64 characters is the max, 70 characters requested)';
    const diagnosis = await explainAssigned({ status: creating, setHostnameAsFQDN: true, events: [sandbox(words)] });
    expect(diagnosis.summary).toMatch(/70 characters, and Linux allows 64/);
    expect(diagnosis.causes[0].root).toBeUndefined();
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/setHostnameAsFQDN': undefined });
  });
});

describe('init containers', () => {
  const initialising = (init, status, objects = []) =>
    explainAssigned({
      objects,
      initContainers: [{ name: 'setup', image: 'example.test/setup:1', ...init }],
      status: {
        ...waiting('PodInitializing'),
        initContainerStatuses: [{ name: 'setup', ready: false, restartCount: 0, ...status }],
      },
    });
  const running = (minutes) => ({ state: { running: { startedAt: minutesAgo(minutes) } } });
  const crashed = {
    restartCount: 6,
    lastState: { terminated: { exitCode: 2, reason: 'Error', finishedAt: minutesAgo(1) } },
  };

  it.each([{ state: { waiting: { reason: 'CrashLoopBackOff' } } }, running(0)])(
    'fail with their exit code and count',
    async (state) => {
      const diagnosis = await initialising({}, { ...crashed, ...state });
      expect(codesOf(diagnosis)).toEqual(['init-container-failing']);
      expect(wordsOf(diagnosis)).toMatch(/Init container setup .*exit code 2.*6 times/);
    },
  );

  it('are waited for at first, and then not', async () => {
    expect((await initialising({}, running(1))).advice).toBe('wait');
    const slow = await initialising({}, running(13));
    expect([codesOf(slow), slow.advice]).toEqual([['init-container-running'], 'act']);
  });

  it('are followed to a Service that they name, while it has no ready pod', async () => {
    const init = { command: ['sh', '-c', 'until nc -z db.shop.svc 5432; do sleep 1; done'] };
    const db = (pod) => [
      object('v1', 'Service', 'shop/db', { spec: { selector: { app: 'db' } } }),
      withPods(deployment('shop/db', { requests: { cpu: '9' } }), [pod]),
    ];
    const words = wordsOf(await initialising(init, running(1), db(null)));
    expect(words).toMatch(/wait for Service shop\/db.*Deployment shop\/db is itself Pending.*9 CPU/s);
    expect(words).not.toContain('5432');
    expect((await initialising(init, running(1), db('n1'))).advice).toBe('wait');
  });

  it('include a sidecar only until it has started', async () => {
    const sidecar = { restartPolicy: 'Always', startupProbe: { httpGet: { port: 15021 } } };
    expect(codesOf(await initialising(sidecar, { ...running(9), started: false }))).toEqual(['sidecar-not-started']);
    expect(codesOf(await initialising(sidecar, { ...running(9), started: true }))).toEqual(['start-stalled']);
  });
});

describe('the node', () => {
  const untouched = { phase: 'Pending', conditions: [] };

  it('is gone, which calls for a patch only when the template names it', async () => {
    const nodes = [node('n2')];
    const removed = await explainAssigned({ status: creating, nodes });
    expect([codesOf(removed), offersSteps(removed)]).toEqual([['node-gone'], false]);
    const pinned = await explainAssigned({ status: untouched, nodes, nodeName: 'n1' });
    expect(writesOf(pinned)).toEqual({ '/spec/template/spec/nodeName': undefined });
  });

  it('is not called gone when nodes cannot be read', async () => {
    const options = { gaps: [{ kind: 'Node', problem: 'forbidden' }] };
    expect(codesOf(await explainAssigned({ status: creating, nodes: [], options }))).not.toContain('node-gone');
  });

  it('has a kubelet that stopped reporting, or never took up the pod', async () => {
    const nodes = [node('n1', { conditions: { Ready: 'Unknown' } })];
    expect(codesOf(await explainAssigned({ status: creating, nodes }))).toEqual(['kubelet-silent']);
    expect(codesOf(await explainAssigned({ status: untouched }))).toEqual(['kubelet-silent']);
  });

  it('has only just finished a long pull', async () => {
    const events = [['Pulled', 'Successfully pulled image "example.test/app:1"', { type: 'Normal', minutes: 0.2 }]];
    expect(codesOf(await explainAssigned({ status: creating, events }))).toEqual(['just-starting']);
  });

  it('has only just got the pod', async () => {
    const diagnosis = await explainAssigned({ status: creating, options: { now: NOW - 13 * 60_000 } });
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['just-starting'], 'wait']);
  });
});
