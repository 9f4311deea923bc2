import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { daemonSet, deployment, event, node, object, pod, waiting, withPods } from '../../../support/objects.js';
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
    const diagnosis = await ask({}, plugin(['n1', 'n2']), csiNode(DRIVER));
    expect(codesOf(diagnosis)).not.toContain('csi-plugin-missing');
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

describe('device-plugin-missing', () => {
  const PCI = 'feature.node.kubernetes.io/pci-10de.present';
  const gpuNode = (options) =>
    node('gpu-1', {
      labels: { 'node.kubernetes.io/instance-type': 'g5.xlarge' },
      taints: ['sku=gpu:NoSchedule'],
      ...options,
    });
  const trainer = (resource = 'nvidia.com/gpu', options) =>
    withPods(
      deployment('ml/trainer', {
        requests: { [resource]: '1' },
        limits: { [resource]: '1' },
        tolerations: [{ key: 'sku', operator: 'Exists' }],
        ...options,
      }),
      [null],
    );
  const nvidia = (pods, options) =>
    withPods(
      daemonSet('gpu/nvidia-device-plugin', { image: 'nvcr.io/nvidia/k8s-device-plugin:v0.17.0', ...options }),
      pods,
    );
  const discovery = (pods, options) =>
    withPods(daemonSet('gpu/nfd-worker', { image: 'example.test/node-feature-discovery:v0.17.0', ...options }), pods);
  const ask = (...objects) => explain('ml/deployment/trainer', [node('n1'), objects]);

  it("finds the taint that keeps the vendor's own plugin away", async () => {
    const amd = withPods(daemonSet('gpu/amdgpu-dp', { image: 'rocm/k8s-device-plugin:1' }), ['n1']);
    const diagnosis = await ask(gpuNode(), trainer('amd.com/gpu'), nvidia(['n1']), amd);
    expect(codesOf(diagnosis)[0]).toBe('device-plugin-missing');
    expect(touchedBy(diagnosis)).toEqual(['DaemonSet/amdgpu-dp']);
  });

  it.each([
    ['its own label', { affinity: requiredAffinity([oneOf(PCI, 'true')], [oneOf('nvidia.com/gpu.present', 'true')]) }],
    ["the operator's label", { nodeSelector: { 'nvidia.com/gpu.deploy.device-plugin': 'true' } }],
  ])('goes on to node-feature-discovery through %s', async (_, selection) => {
    const diagnosis = await ask(
      gpuNode(),
      trainer(),
      nvidia([], { ...selection, tolerations: TOLERATES_ALL }),
      discovery(['n1']),
    );
    expect(diagnosis.summary).toContain('`gpu/nfd-worker` does not tolerate');
    expect(touchedBy(diagnosis)).toEqual(['DaemonSet/nfd-worker']);
  });

  it('mends both DaemonSets when the taint keeps both away', async () => {
    const diagnosis = await ask(
      gpuNode(),
      trainer(),
      nvidia([], { nodeSelector: { [PCI]: 'true' } }),
      discovery(['n1']),
    );
    expect(diagnosis.fixes[0].proof).toBe('modelled');
    expect(targetsOf(diagnosis.fixes[0]).sort()).toEqual(['DaemonSet/nfd-worker', 'DaemonSet/nvidia-device-plugin']);
  });

  it('never fakes a hardware label', async () => {
    const diagnosis = await ask(
      gpuNode(),
      trainer(),
      nvidia([], { nodeSelector: { [PCI]: 'true' }, tolerations: TOLERATES_ALL }),
    );
    expect(wordsOf(diagnosis)).toContain(PCI);
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('reports a crashing plugin on one node while the others are full', async () => {
    const full = [
      node('gpu-0', { resources: { 'nvidia.com/gpu': 1 } }),
      pod('ml/other', { on: 'gpu-0', requests: { 'nvidia.com/gpu': '1' } }),
    ];
    const diagnosis = await ask(
      full,
      gpuNode({ resources: { 'nvidia.com/gpu': 0 } }),
      trainer(),
      nvidia(['gpu-0', crashing('gpu-1')]),
    );
    expect(diagnosis.summary).toMatch(/`gpu-1` advertises no .*crash-looping/);
  });

  it('tells a plugin that is not installed from one that finds no device', async () => {
    expect((await ask(gpuNode(), trainer())).summary).toContain('no device plugin for it is installed');
    expect((await ask(gpuNode(), trainer(), nvidia(['gpu-1']))).summary).toContain('finds no healthy device');
  });

  it('stays silent where no node seems to have the hardware', async () => {
    const diagnosis = await ask(node('db', { taints: ['db=only:NoSchedule'] }), trainer(), nvidia(['n1']));
    expect(codesOf(diagnosis)).not.toContain('device-plugin-missing');
  });

  it('stays silent while a device is free on a node that something else rules out', async () => {
    const free = node('gpu-0', { resources: { 'nvidia.com/gpu': 1 }, taints: ['team=a:NoSchedule'] });
    expect(codesOf(await ask(free, gpuNode(), trainer(), nvidia(['gpu-0'])))).not.toContain('device-plugin-missing');
  });

  it('does not take a control-plane node for a GPU node because the pod tolerates everything', async () => {
    const controlPlane = node('cp', { taints: ['node-role.kubernetes.io/control-plane:NoSchedule'] });
    const diagnosis = await ask(controlPlane, trainer(undefined, { tolerations: TOLERATES_ALL }), nvidia(['n1']));
    expect(codesOf(diagnosis)).not.toContain('device-plugin-missing');
  });

  it('admits its doubt about a node that is only reserved for the pod', async () => {
    const diagnosis = await ask(node('n2', { taints: ['sku=large:NoSchedule'] }), trainer(), nvidia(['n1']));
    expect(wordsOf(diagnosis)).toMatch(/does not tolerate[\s\S]*Whether it has the hardware/);
  });

  it('stays silent for a node whose GPUs are split up', async () => {
    const diagnosis = await ask(gpuNode({ resources: { 'nvidia.com/mig-1g.5gb': 7 } }), trainer(), nvidia(['gpu-1']));
    expect(codesOf(diagnosis)).not.toContain('device-plugin-missing');
  });

  it('stays silent for a misspelt resource', async () => {
    const diagnosis = await ask(
      gpuNode({ resources: { 'nvidia.com/gpu': 1 } }),
      trainer('nvidia.com/gpus'),
      nvidia(['gpu-1']),
    );
    expect(codesOf(diagnosis)).not.toContain('device-plugin-missing');
  });
});

describe('network-plugin-missing', () => {
  const TOLERATES_UNREADY = [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists' }];
  function unreadyNode(...taints) {
    const unready = node('n1', {
      conditions: { Ready: 'False' },
      taints: ['node.kubernetes.io/not-ready:NoSchedule', ...taints],
    });
    unready.status.conditions[0].message =
      'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:cni plugin not initialized';
    return unready;
  }
  const calico = (pods) =>
    withPods(daemonSet('calico-system/calico-node', { hostNetwork: true, tolerations: TOLERATES_UNREADY }), pods);

  it('explains a NotReady node by the taint that keeps the plugin away', async () => {
    const diagnosis = await explain('shop/web', [
      unreadyNode('team=a:NoSchedule'),
      calico([]),
      pod('shop/web', { tolerations: [{ key: 'team', operator: 'Exists' }] }),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('network-plugin-missing');
    expect(diagnosis.fixes[0].tolerates).toEqual(['team=a:NoSchedule']);
    expect(touchedBy(diagnosis)).toEqual(['DaemonSet/calico-node']);
  });

  it('says when none is installed', async () => {
    expect((await explain('shop/web', [unreadyNode(), pod('shop/web')])).summary).toContain(
      'for want of a network plugin',
    );
  });

  it("follows Cilium's start-up taint to its crashing agent", async () => {
    const cilium = withPods(daemonSet('kube-system/cilium', { tolerations: TOLERATES_ALL }), [crashing('n1')]);
    const envoy = withPods(daemonSet('kube-system/cilium-envoy', { tolerations: TOLERATES_ALL }), ['n1']);
    const diagnosis = await explain('shop/web', [
      node('n1', { taints: ['node.cilium.io/agent-not-ready=true:NoSchedule'] }),
      cilium,
      envoy,
      pod('shop/web'),
    ]);
    expect(diagnosis.summary).toMatch(/`kube-system\/cilium`.*crash-looping/);
  });

  it('explains a failed sandbox only while the plugin is unwell', async () => {
    const web = pod('shop/web', { on: 'n1', status: waiting('ContainerCreating') });
    const failure = event(
      web,
      'FailedCreatePodSandBox',
      'failed to setup network for sandbox "1f": plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file',
    );
    const ask = (entry) => explain('shop/web', [node('n1'), web, failure, calico([entry])]);
    expect(codesOf(await ask(crashing('n1')))[0]).toBe('network-plugin-missing');
    expect(codesOf(await ask('n1'))).not.toContain('network-plugin-missing');
  });
});
