import { describe, expect, test } from 'vitest';
import { codesOf, explain } from '../../support/explain.js';
import {
  deployment,
  event,
  minutesAgo,
  node,
  object,
  pod,
  revision,
  statefulSet,
  withPods,
} from '../../support/objects.js';
import { API, api, applicable } from '../../support/shapes.js';

const OLD = { metadata: { creationTimestamp: minutesAgo(50) } };
const PCI = { nodeSelector: { pool: 'pci' } };
const spot = node('spot-1', { labels: { pool: 'spot' } });

const removed = (name, minutes = 14.2) =>
  event(node(name), 'RemovingNode', `Removing Node ${name}`, { type: 'Normal', minutes });
const ranOn = (id, name, minutes = 45) =>
  event(pod(id, { metadata: { uid: 'earlier' } }), 'Scheduled', `Successfully assigned ${id} to ${name}`, {
    type: 'Normal',
    minutes,
  });

/** A Deployment whose pod is of a second revision, made when the first had been there for a while. */
function revised(before, after) {
  const [old, current] = [before, after].map((shape) => deployment('shop/api', { ...OLD, ...shape }));
  const [first] = revision(old, 1, []);
  return [current, { ...first, metadata: { ...first.metadata, ...OLD.metadata } }, revision(current, 2, [null])];
}

describe('after a pool was deleted, no button moves a workload off it', () => {
  test.each([
    ['a StatefulSet', 'shop/sts/db', withPods(statefulSet('shop/db', { ...OLD, ...PCI }), [null]), 'shop/db-0'],
    ['a restarted Deployment', API, revised(PCI, { ...PCI, podLabels: { restarted: 'yes' } }), 'shop/api-r1-x2k4q'],
    ['a Deployment with a new image', API, revised(PCI, { ...PCI, image: 'example.test/app:2' }), 'shop/api-r1-x2k4q'],
  ])('%s', async (_, target, workload, predecessor) => {
    const history = [ranOn(predecessor, 'pci-1'), removed('pci-1'), removed('ci-7', 20)];
    const diagnosis = await explain(target, [spot, workload, history]);
    expect(codesOf(diagnosis)).toEqual(['nodes-removed']);
    expect(diagnosis.summary).toContain('`pci-1` was removed');
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('nor one that is no older than its pod, since times are cut to whole seconds', async () => {
    const history = [ranOn('shop/db-0', 'pci-1', 14), removed('pci-1', 14)];
    const diagnosis = await explain('shop/sts/db', [spot, withPods(statefulSet('shop/db', PCI), [null]), history]);
    expect(codesOf(diagnosis)).toEqual(['nodes-removed']);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('nor as the second step of a fix, for a StatefulSet that was restarted since', async () => {
    const [before, after] = [{}, { restarted: 'yes' }].map((podLabels) =>
      statefulSet('shop/db', { ...OLD, ...PCI, podLabels }),
    );
    const stuck = withPods(before, [{ labels: { app: 'db', 'controller-revision-hash': 'db-1' } }]).at(-1);
    const past = object('apps/v1', 'ControllerRevision', 'shop/db-1', {
      ...OLD,
      revision: 1,
      data: { spec: { template: before.spec.template } },
    });
    const history = [ranOn('shop/db-0', 'pci-1'), removed('pci-1')];
    const diagnosis = await explain('shop/sts/db', [spot, after, past, stuck, history]);
    expect(codesOf(diagnosis)).toEqual(['nodes-removed', 'pod-outdated']);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test.each([
    ['a node went just before it', [api(PCI), removed('ip-10-0-0-7')]],
    ['its selector is older than the pod', revised(PCI, { ...PCI, image: 'example.test/app:2' })],
  ])('nor one that is not known to have run, if %s', async (_, objects) => {
    const diagnosis = await explain(API, [spot, objects]);
    expect(codesOf(diagnosis)).toEqual(['node-selector-unmatched']);
    expect(applicable(diagnosis)).toEqual([]);
    expect(diagnosis.fixes[0].title).toContain('Add a node');
  });

  test('but a selector that is new, and never matched, may be dropped', async () => {
    const diagnosis = await explain(API, [spot, revised({}, PCI)]);
    expect(applicable(diagnosis)[0].title).toBe('Stop requiring `pool=pci`');
  });

  test('and a pod that was placed in the second of the update does not show that it matched', async () => {
    const set = statefulSet('shop/db', { ...OLD, ...PCI });
    const stuck = withPods(set, [{ labels: { app: 'db', 'controller-revision-hash': 'db-2' } }]);
    const update = object('apps/v1', 'ControllerRevision', 'shop/db-2', {
      metadata: { creationTimestamp: minutesAgo(14) },
      revision: 2,
      data: { spec: { template: set.spec.template } },
    });
    const diagnosis = await explain('shop/sts/db', [spot, stuck, update, ranOn('shop/db-0', 'spot-1', 14)]);
    expect(codesOf(diagnosis)).toEqual(['node-selector-unmatched']);
  });
});

describe('a removed node that the pod could not have used changes nothing', () => {
  const app = node('app-1', { labels: { pool: 'app' } });
  const outgrown = [
    app,
    node('ci-1'),
    api({ nodeSelector: { pool: 'app' }, requests: { cpu: '2100m' } }, ['app-1', null]),
  ];

  test.each([
    ['one of another pool', outgrown, removed('ci-2')],
    ['one that went after the pod was refused', outgrown, removed('ip-10-0-0-7', 5)],
    ['one that went while a selector was wrong', [spot, api(PCI)], removed('ip-10-0-0-7', 5)],
  ])('%s', async (_, objects, removal) => {
    expect(await explain(API, [objects, removal])).toEqual(await explain(API, objects));
  });
});

describe('a typo on the nodes of workloads that used to run', () => {
  const ran = (name, shape) => {
    const [parent, ...rest] = withPods(deployment(`shop/${name}`, shape), [null]);
    const conditions = [{ type: 'Progressing', reason: 'NewReplicaSetAvailable', lastUpdateTime: minutesAgo(300) }];
    return [{ ...parent, status: { conditions } }, rest];
  };
  const tolerations = [{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }];
  const tainted = (taint) => ['n1', 'n2'].map((name) => node(name, { taints: [taint] }));

  test('in a taint is mended there, and gives every workload the same root', async () => {
    const objects = [tainted('dedicated=bacth:NoSchedule'), ran('api', { tolerations }), ran('web', { tolerations })];
    for (const name of ['api', 'web']) {
      const diagnosis = await explain(`shop/deploy/${name}`, objects);
      expect(diagnosis.causes[0]).toMatchObject({ code: 'taint-untolerated', root: { kind: 'Node', name: 'n1' } });
      expect(applicable(diagnosis)).toMatchObject([{ proof: 'simulated', platform: ['nodes'], tolerates: [] }]);
      expect(diagnosis.fixes[0].diff).toMatch(/\+ +value: batch/);
    }
  });

  test('a taint that was given another word gets no button at all', async () => {
    const diagnosis = await explain(API, [tainted('dedicated=training:NoSchedule'), ran('api', { tolerations })]);
    expect(diagnosis.summary).toContain('has changed');
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('in a label is mended there too', async () => {
    const objects = [node('n1', { labels: { pool: 'genreal' } }), ran('api', { nodeSelector: { pool: 'general' } })];
    const [fix, ...others] = applicable(await explain(API, objects));
    expect(fix).toMatchObject({ proof: 'simulated', steps: [{ target: { kind: 'Node' } }] });
    expect(others).toEqual([]);
  });
});
