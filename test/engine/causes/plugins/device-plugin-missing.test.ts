import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { daemonSet, deployment, node, pod, withPods } from '../../../support/objects.js';
import { crashing, oneOf, requiredAffinity, targetsOf, touchedBy } from '../add-ons.js';

const TOLERATES_ALL = [{ operator: 'Exists' }];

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
