import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { daemonSet, event, minutesAgo, node, object, pod, waiting, withPods } from '../../../support/objects.js';
import { crashing, oneOf, requiredAffinity, targetsOf, touchedBy } from '../add-ons.js';

const TOLERATES_ALL = [{ operator: 'Exists' }];

describe('csi-plugin-missing', () => {
  const DRIVER = 'fuse.csi.example.test';
  const registrar = (driver) => ({
    image: 'example.test/csi-node-driver-registrar:v2',
    container: { args: ['--kubelet-registration-path', `/var/lib/kubelet/plugins/${driver}/csi.sock`] },
  });
  const plugin = (pods, options, id = 'storage/mounter') =>
    withPods(daemonSet(id, { ...registrar(DRIVER), ...options }), pods);
  const app = pod('lab/app', {
    on: 'n2',
    status: waiting('ContainerCreating'),
    tolerations: TOLERATES_ALL,
    volumes: [{ name: 'data', csi: { driver: DRIVER } }],
  });
  const failedMount = event(
    app,
    'FailedMount',
    `MountVolume.SetUp failed for volume "data" : driver name ${DRIVER} not found in the list of registered CSI drivers`,
  );
  const csiNode = (...names) =>
    object('storage.k8s.io/v1', 'CSINode', 'n2', { spec: { drivers: names.map((name) => ({ name, nodeID: 'n2' })) } });
  const readyFor = (minutes) => ({
    on: 'n2',
    status: { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: minutesAgo(minutes) }] },
  });
  const bystander = withPods(daemonSet('storage/csi-fuse-old', registrar(`old.${DRIVER}`)), ['n1']);
  const ask = (options, ...objects) =>
    explain('lab/app', [
      node('n1', { labels: { pool: 'general' } }),
      node('n2', options),
      app,
      failedMount,
      bystander,
      objects,
    ]);

  it('adds the one toleration to the right DaemonSet, and warns of FUSE mounts', async () => {
    const diagnosis = await ask({ taints: ['team=ml:NoExecute'] }, plugin(['n1']));
    expect(codesOf(diagnosis)[0]).toBe('csi-plugin-missing');
    expect(wordsOf(diagnosis)).toContain('storage/mounter does not tolerate the taint team=ml:NoExecute on n2');
    const [fix] = diagnosis.fixes;
    expect(targetsOf(fix)).toEqual(['DaemonSet/mounter']);
    expect(fix).toMatchObject({ proof: 'modelled', tolerates: ['team=ml:NoExecute'] });
    expect(fix.sideEffects.join()).toMatch(/every node.*FUSE/);
  });

  it("keeps the asker's own facts for someone who may not see the plugin's namespace", async () => {
    const viewer = { canSee: (namespace) => namespace === 'lab', scrub: (message) => message };
    const diagnosis = await explain(
      'lab/app',
      [node('n1'), node('n2', { taints: ['team=ml:NoSchedule'] }), app, failedMount, plugin(['n1'])],
      { viewer },
    );
    expect(diagnosis.summary).toMatch(
      /fuse\.csi.*a DaemonSet in another namespace does not tolerate the taint `team=ml/,
    );
    expect(wordsOf(diagnosis)).not.toContain('mounter');
  });

  it('widens a selector that leaves the node out', async () => {
    const diagnosis = await ask({ labels: { pool: 'batch' } }, plugin(['n1'], { nodeSelector: { pool: 'general' } }));
    expect(wordsOf(diagnosis)).toContain('only on nodes with pool=general, and n2 has pool=batch');
    expect(targetsOf(diagnosis.fixes[0])).toEqual(['DaemonSet/mounter']);
    expect(diagnosis.fixes[0].diff).toMatch(/general[\s\S]*batch/);
  });

  it('labels a node that lacks the label, or else drops the selector', async () => {
    const diagnosis = await ask({}, plugin(['n1'], { nodeSelector: { pool: 'general' } }));
    expect(diagnosis.fixes.map((fix) => [fix.proof, ...targetsOf(fix)])).toEqual([
      ['modelled', 'Node/n2'],
      ['modelled', 'DaemonSet/mounter'],
    ]);
  });

  it('finds a plugin by the directory that it mounts', async () => {
    const volumes = [{ name: 'socket', hostPath: { path: `/var/lib/kubelet/plugins/${DRIVER}` } }];
    const diagnosis = await ask(
      { taints: ['team=ml:NoSchedule'] },
      withPods(daemonSet('storage/agent', { volumes }), ['n1']),
    );
    expect(diagnosis.causes[0].root.name).toBe('agent');
  });

  it('mends a selector and a taint in one fix', async () => {
    const affinity = requiredAffinity([oneOf('pool', 'general')]);
    const diagnosis = await ask(
      { labels: { pool: 'batch' }, taints: ['team=ml:NoSchedule'] },
      plugin([{ on: 'n1', for: 'n1' }], { affinity }),
    );
    expect(diagnosis.fixes[0].diff).toContain('batch');
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'modelled', tolerates: ['team=ml:NoSchedule'] });
  });

  it('follows a plugin pod that finds no room', async () => {
    const diagnosis = await ask(
      {},
      plugin(['n1', { for: 'n2' }], { requests: { cpu: '1' } }),
      pod('lab/hog', { on: 'n2', requests: { cpu: '3500m' } }),
    );
    expect(wordsOf(diagnosis)).toMatch(/Pending[\s\S]*CPU/i);
  });

  it('follows a crashing plugin, though the CSINode still lists it', async () => {
    expect((await ask({}, plugin(['n1', crashing('n2')]), csiNode(DRIVER))).summary).toContain('crash-looping');
  });

  it("passes over the driver's DaemonSet for Windows", async () => {
    const windows = plugin(
      [],
      { nodeSelector: { 'kubernetes.io/os': 'windows' }, tolerations: TOLERATES_ALL },
      'storage/a-mounter-win',
    );
    const diagnosis = await ask({ taints: ['team=ml:NoSchedule'] }, windows, plugin(['n1']));
    expect(diagnosis.causes[0].root.name).toBe('mounter');
  });

  it('offers no toleration for a node that is on its way out', async () => {
    expect(touchedBy(await ask({ taints: ['karpenter.sh/disrupted:NoSchedule'] }, plugin(['n1'])))).toEqual([]);
  });

  it('says when no DaemonSet provides the driver', async () => {
    expect((await ask({})).summary).toContain('no DaemonSet in the cluster provides it');
  });

  it('takes the event for stale once the driver has registered', async () => {
    const diagnosis = await ask({}, plugin(['n1', readyFor(0.5)]), csiNode(DRIVER));
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['reference-restored'], 'wait']);
  });

  it('gives a plugin that has just started a minute to register, and no more', async () => {
    expect((await ask({}, plugin(['n1', readyFor(0.5)]), csiNode())).advice).toBe('wait');
    expect((await ask({}, plugin(['n1', readyFor(5)]), csiNode())).advice).toBe('act');
  });

  it('believes the kubelet over the CSINode, when it still misses a driver long after its start', async () => {
    const diagnosis = await ask({}, plugin(['n1', readyFor(10)]), csiNode(DRIVER));
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['csi-plugin-missing'], 'act']);
  });

  it('needs no event when the CSINode lacks the driver', async () => {
    const diagnosis = await explain('lab/app', [
      node('n1'),
      node('n2', { taints: ['team=ml:NoSchedule'] }),
      app,
      plugin(['n1']),
      csiNode(),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('csi-plugin-missing');
  });
});
