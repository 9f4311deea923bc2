import { expect, test } from 'vitest';
import { prepareFilters } from '../../../src/engine/filters/index.js';
import { Specimens } from '../../../src/engine/forecast/specimens.js';
import { OverlayTable } from '../../../src/model/overlay-table.js';
import { slimPod } from '../../../src/model/pod.js';
import { listedPodSlimmer } from '../../../src/model/replicas.js';
import { Snapshot } from '../../../src/model/snapshot.js';
import { Random } from '../../agreement/filters/random.js';
import { randomNodes } from '../../agreement/filters/random-nodes.js';
import { randomNominee, randomProbe, randomResident } from '../../agreement/filters/random-pods.js';
import { randomStorage } from '../../agreement/filters/random-storage.js';
import { sourcesOf } from '../../support/explain.js';

/* The filters are held to the real scheduler elsewhere. Here, each short cut is held to the filters. */

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const draw = { random: new Random(7), minor: 34, gated: false, nodeNames: times(40, (index) => `node-${index}`) };
const plain = (value) => JSON.parse(JSON.stringify(value));
const residents = plain(times(60, (index) => randomResident(`resident-${index}`, draw)));
const nominees = times(4, (index) => randomNominee(`nominee-${index}`, draw, 'default-scheduler'));
const { snapshot: cluster, lookup } = sourcesOf([randomNodes(draw), randomStorage(draw), residents, nominees]);
const probes = plain(times(600, (index) => randomProbe(`probe-${index}`, draw)));

const pluginsAgainst = (filters) =>
  cluster.nodes.map((node) => [...new Set(filters.blockersOn(node).map(({ plugin }) => plugin))].join());

test('filters that are told of each replica judge as fresh ones do', () => {
  let changed = 0;
  for (const { spec, ...probe } of probes) {
    const pod = { ...probe, spec: { ...spec, volumes: undefined, resourceClaims: undefined } };
    const pods = new OverlayTable(cluster.tables.pods);
    const snapshot = new Snapshot({ ...cluster.tables, pods }, cluster.version, []);
    const kept = prepareFilters(pod, snapshot);
    const first = pluginsAgainst(kept);
    for (const index of [1, 2, 3]) {
      const node = draw.random.pick(...cluster.nodes);
      const name = `${pod.metadata.name}-${index}`;
      const replica = slimPod({
        ...pod,
        metadata: { ...pod.metadata, name },
        spec: { ...pod.spec, nodeName: node.name },
      });
      pods.set(`${replica.namespace}/${name}`, replica);
      kept.addReplica(replica, node);
      expect(pluginsAgainst(kept), pod.metadata.name).toEqual(pluginsAgainst(prepareFilters(pod, snapshot)));
    }
    const aboutPods = (lines) => lines.map((line) => line.match(/InterPod|Spread/g)).join();
    if (aboutPods(first) !== aboutPods(pluginsAgainst(kept))) changed++;
  }
  expect(changed).toBeGreaterThan(40);
});

test('a pod that is called hopeless fits no node', () => {
  const hopeless = probes.map((pod) => prepareFilters(pod, cluster)).filter((filters) => filters.isHopeless());
  expect(hopeless.length).toBeGreaterThan(40);
  expect(hopeless.filter((filters) => cluster.nodes.some(filters.fits))).toEqual([]);
});

test("a sketch from a pod's record is judged as the pod is", () => {
  const specimens = new Specimens(lookup);
  const owned = probes.map(({ metadata, ...pod }) => {
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'set', uid: metadata.name, controller: true };
    return { ...pod, metadata: { ...metadata, ownerReferences: [owner] } };
  });
  const sketched = owned.filter((pod) => specimens.sketch(slimPod(pod)));
  expect(sketched.length).toBeGreaterThan(100);
  for (const pod of sketched) {
    const sketch = specimens.of(slimPod(pod));
    expect(pluginsAgainst(prepareFilters(sketch, cluster)), pod.metadata.name).toEqual(
      pluginsAgainst(prepareFilters(pod, cluster)),
    );
  }
});

test('a pod of a list gets its own record, however like the one before it is', () => {
  const slim = listedPodSlimmer();
  for (const [index, pod] of residents.entries()) {
    const other = probes[index];
    const variants = [
      { spec: { ...pod.spec, nodeName: 'elsewhere' } },
      { spec: { ...pod.spec, nodeName: undefined } },
      { status: residents.at(index - 1).status },
      ...Object.keys(other.spec).map((field) => ({ spec: { ...pod.spec, [field]: other.spec[field] } })),
    ];
    for (const next of variants.flatMap((variant) => [pod, plain({ ...pod, ...variant })]))
      expect(slim(next)).toEqual(slimPod(next));
  }
});
