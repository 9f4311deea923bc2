import { describe, expect, it } from 'vitest';
import { codesOf, explain } from '../../../support/explain.js';
import { daemonSet, event, minutesAgo, node, pod, waiting, withPods } from '../../../support/objects.js';
import { crashing, touchedBy } from '../add-ons.js';

const TOLERATES_ALL = [{ operator: 'Exists' }];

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

  describe('for a pod on a node without a network', () => {
    const web = pod('shop/web', { on: 'n1', status: waiting('ContainerCreating') });
    const sideEffect = 'MountVolume.SetUp failed for volume "token" : object "shop"/"kube-root-ca.crt" not registered';
    const events = [
      event(web, 'NetworkNotReady', 'network is not ready: cni plugin not initialized', { minutes: 2 }),
      event(web, 'FailedMount', sideEffect),
    ];

    it('blames a plugin that runs and has written no config, and not the mount', async () => {
      const diagnosis = await explain('shop/web', [unreadyNode(), web, events, calico(['n1'])]);
      expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['network-plugin-missing'], 'act']);
      expect(diagnosis.summary).toMatch(/calico-node.*no CNI config/);
      expect(JSON.stringify(diagnosis)).not.toContain('kube-root-ca');
    });

    it('does not advise deleting the node whose plugin crashes', async () => {
      const { fixes } = await explain('shop/web', [unreadyNode(), web, events, calico([crashing('n1')])]);
      expect(fixes.map(({ title }) => title)).toEqual([expect.stringContaining('kubectl logs -n calico-system')]);
    });

    it('waits on a node that is seconds old, unless its plugin crashes', async () => {
      const fresh = unreadyNode();
      fresh.metadata.creationTimestamp = minutesAgo(0.3);
      expect((await explain('shop/web', [fresh, web, events, calico([])])).advice).toBe('wait');
      expect((await explain('shop/web', [fresh, web, events, calico([crashing('n1')])])).advice).toBe('act');
    });

    it('waits once the node has become ready', async () => {
      const mended = node('n1');
      mended.status.conditions[0].lastTransitionTime = minutesAgo(0.2);
      const diagnosis = await explain('shop/web', [mended, web, events, calico(['n1'])]);
      expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['just-starting'], 'wait']);
    });
  });

  it('says when none is installed', async () => {
    expect((await explain('shop/web', [unreadyNode(), pod('shop/web')])).summary).toContain('it has no network plugin');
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
