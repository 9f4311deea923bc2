import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readSavedCluster } from '../../../src/cluster/saved/files.js';
import { deployment, event, NOW, node, object, pod, withPods } from '../../support/objects.js';
import { scratch } from '../scratch.js';

const NODE = node('n1');
const POD = pod('shop/api', { requests: { cpu: '500m' } });
const yaml = (value) => stringify(value, { aliasDuplicateObjects: false });
const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const list = (...items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });
const typed = (kind, ...items) => ({
  kind: `${kind}List`,
  apiVersion: 'v1',
  items: items.map(({ apiVersion: _, kind: __, ...item }) => item),
});
const LOG =
  '==== START logs for container main of pod shop/api ====\n{ not: [json\n==== END logs for container main of pod shop/api ====\n';
const read = (content, options = {}) => readSavedCluster([scratch({ 'in.yaml': content })('in.yaml')], options);
const summary = ({ snapshot }) => [
  snapshot.nodes.map(({ name }) => name),
  snapshot.pod('shop', 'api')?.footprint.requests,
];
const EXPECTED = [['n1'], { cpu: 500n }];

describe('saved clusters', () => {
  test.each([
    ['v1.34.3', undefined, []],
    ['v1.37.0', undefined, ['DeviceTaintRule']],
    ['v1.37.0', ['DeviceTaintRule'], []],
  ])('a snapshot of %s that lists the kinds %j lacks %j', async (serverVersion, kinds, lacking) => {
    const header = { apiVersion: 'why-pending/v1', kind: 'Snapshot', savedAt: new Date(NOW), gaps: [], reads: {} };
    const saved = await read(json({ ...header, serverVersion, kinds, items: [NODE, POD] }));
    expect(summary(saved)).toEqual(EXPECTED);
    expect(saved.snapshot.gaps.map(({ kind }) => kind)).toEqual(lacking);
  });

  test.each([
    ['a YAML List', yaml(list(NODE, POD))],
    ['a JSON List', json(list(NODE, POD))],
    ['documents, some of them empty', `---\n# nothing\n---\n${yaml(NODE)}---\n\n---\n${yaml(POD)}...\n`],
    ['YAML Lists appended to one file', yaml(list(NODE)) + yaml(list(POD))],
    ['a JSON array', json([NODE, POD])],
    ['JSON lines', `${JSON.stringify(NODE)}\n${JSON.stringify(POD)}\n`],
    ['cluster-info dump', json(typed('Node', NODE)) + json(typed('Pod', POD)) + LOG + json(typed('Event'))],
    ['cluster-info dump as YAML', `${yaml(typed('Node', NODE))}---\n${yaml(typed('Pod', POD))}${LOG}`],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${yaml(list(NODE, POD)).replaceAll('\n', '\r\n')}`, 'utf16le')],
    [
      'a paste from chat',
      `\`\`\`yaml\n$ kubectl get no,po -o yaml\n${yaml(list(NODE, POD)).replaceAll('  ', '\u00a0\u00a0')}\`\`\`\n`,
    ],
    ['an object saved twice', yaml(list(NODE, pod('shop/api'), POD))],
  ])('are read from %s', async (_, content) => expect(summary(await read(content))).toEqual(EXPECTED));

  const MANY = [
    NODE,
    ...Array.from({ length: 40 }, (_, index) => pod(`shop/other-${index}`, { annotations: { text: '"]}, é\n- a' } })),
    POD,
  ];
  const PODS = MANY.slice(1);
  const LONG_LOG = LOG.replace('\n', `\n${'earlier\n'.repeat(2000)}`);
  test.each([
    ['a YAML List', yaml(list(...MANY))],
    [
      'an indented YAML List, and documents',
      `${yaml(NODE)}---\n${stringify(list(...PODS), { indentSeq: true, aliasDuplicateObjects: false })}`,
    ],
    [
      'appended YAML Lists',
      [list(NODE), list(...PODS)]
        .map((each) => stringify(each, { indentSeq: false, aliasDuplicateObjects: false }))
        .join(''),
    ],
    ['a JSON List on one line', JSON.stringify(list(...MANY))],
    ['a JSON array', json(MANY)],
    ['JSON lines', MANY.map((each) => JSON.stringify(each)).join('\n')],
    [
      'cluster-info dump',
      json(typed('ReplicationController')) + json(typed('Node', NODE)) + json(typed('Pod', ...PODS)) + LONG_LOG,
    ],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${yaml(list(...MANY)).replaceAll('\n', '\r\n')}`, 'utf16le')],
  ])('are the same when %s is large, and read in pieces', async (_, content) => {
    const all = async ({ snapshot, lookup, now }) => [
      snapshot.tables.pods.all(),
      snapshot.nodes,
      snapshot.gaps,
      now,
      await lookup.list({ apiVersion: 'v1', kind: 'Pod' }),
      await lookup.logTail({ namespace: 'shop', name: 'api' }, 'main'),
    ];
    const inPieces = await all(await read(content, { uncutBytes: 4096 }));
    expect(inPieces[0]).toHaveLength(PODS.length);
    expect(inPieces).toEqual(await all(await read(content)));
  });

  test('are read from folders and standard input together, past files that are no manifests', async () => {
    const path = scratch({
      'a/nodes.json': typed('Node', NODE),
      'values.yaml': 'replicas: 3',
      'logs.txt': '{',
      '.git/x.json': '{kind',
    });
    const stdin = Readable.from([Buffer.from(yaml(POD))]);
    expect(summary(await readSavedCluster([path(), '-'], { stdin }))).toEqual(EXPECTED);
  });

  test("keep a dump's logs, and say that it covers only some namespaces", async () => {
    const { lookup, snapshot } = await read(json(typed('ReplicationController')) + json(typed('Pod', POD)) + LOG);
    expect(await lookup.logTail({ namespace: 'shop', name: 'api' }, 'main')).toEqual({
      status: 'found',
      value: ['{ not: [json'],
    });
    expect(snapshot.gaps).toContainEqual({
      kind: 'Pod',
      problem: 'not-saved',
      detail: expect.stringMatching(/some namespaces/),
    });
  });

  test('never take what was left out for something absent', async () => {
    const { snapshot, lookup } = await read(
      json(list(POD, object('v1', 'ConfigMap', 'shop/a'))) + json(typed('PersistentVolume')),
    );
    const configMap = (namespace) => lookup.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name: 'b' });
    expect(['Node', 'Pod', 'PersistentVolume'].map((kind) => snapshot.lacks(kind))).toEqual([true, false, false]);
    expect((await configMap('shop')).status).toBe('missing');
    expect((await configMap('other')).status).toBe('unknown');
    expect((await lookup.events({ namespace: 'shop' })).status).toBe('unknown');
    expect((await lookup.list({ apiVersion: 'karpenter.sh/*', kind: 'NodePool' })).status).toBe('unknown');
  });

  test('are judged at the time of their newest timestamp', async () => {
    expect((await read(yaml(list(POD, event(POD, 'Seen', '', { minutes: 2 }))))).now).toBe(NOW - 120_000);
  });

  test('tie pods to their Deployment when the ReplicaSets were not saved', async () => {
    const objects = withPods(deployment('shop/api', { replicas: 2 }), [null, 'n1']).filter(
      ({ kind }) => kind !== 'ReplicaSet',
    );
    const { snapshot } = await read(yaml(list(...objects)));
    expect(snapshot.podsOf(snapshot.workload({ kind: 'Deployment', namespace: 'shop', name: 'api' }))).toHaveLength(2);
  });
});

describe('hand-written manifests', () => {
  const MANIFESTS = `
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {version: 1.10, gpu: true, node-role.kubernetes.io/worker: }
status:
  capacity: {cpu: 4, memory: 1e9}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, creationTimestamp: null}
spec:
  replicas: 2
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      tolerations:
      containers: [{name: main, resources: {limits: {cpu: 0.50}}}]
status: {}
`;

  test('get what the API server, the kubelet and the controllers would add', async () => {
    const { snapshot } = await read(MANIFESTS, { namespace: 'shop' });
    expect(snapshot.node('n1')).toMatchObject({
      ready: true,
      allocatable: { cpu: 4000n, memory: 1_000_000_000n, pods: 110n },
      labels: { version: '1.10', gpu: 'true', 'node-role.kubernetes.io/worker': '' },
    });
    expect(
      snapshot.pendingPods.map((each) => [snapshot.workloadOf(each)?.kind, each.namespace, each.footprint.requests]),
    ).toEqual(Array(2).fill(['Deployment', 'shop', { cpu: 500n }]));
  });

  test('say that a node has no size', async () => {
    const { snapshot } = await read('{"apiVersion":"v1","kind":"Node","metadata":{"name":"n1"}}');
    expect(snapshot.gaps).toContainEqual(expect.objectContaining({ kind: 'Node', name: 'n1' }));
  });
});

describe('bad input gets one sentence that names the cause', () => {
  const withSpec = (spec) => yaml({ ...POD, spec: { ...POD.spec, ...spec } });
  const laughs = Array.from({ length: 30 }, (_, index) => `  k${index + 1}: &k${index + 1} [*k${index}, *k${index}]`);
  test.each([
    ['Name:         api\nNamespace:    shop\nEvents:\n  Type  Reason\n', /output of `kubectl describe`.*kubectl get/],
    ['NAME   READY   STATUS\napi    0/1     Pending\n', /a table from `kubectl get`/],
    [yaml(POD).replace(/^ +/gm, ''), /lost its indentation/],
    ['apiVersion: v1\nkind: Pod\nmetadata:\nname: api\n', /lost its indentation/],
    ['Error from server (Forbidden): pods is forbidden', /a message from kubectl/],
    ['kind: Pod\nmetadata:\n  name: {{ .Release.Name }}-api\n', /Helm template/],
    ['kind: Pod\nmetadata:\n\tname: hunter2\n', /not valid YAML at line 3 \(tab characters/],
    [json(list(NODE, POD)).slice(0, 500), /not valid JSON .*cut short/],
    [yaml(list(NODE, POD)).replace(/kind: List.*/s, ''), /a list that may have been cut short/],
    ['# nothing\n', /no Kubernetes objects in/],
    ['hello', /no manifest/],
    ['apiVersion: v1\nkind: Config\nclusters: []', /is a kubeconfig/],
    [withSpec({ containers: [] }), /Pod shop\/api, which is malformed \(spec.containers: expected at least one/],
    [
      withSpec({ containers: [{ name: 'a', resources: { requests: { memory: '2GB' } } }] }),
      /requests.memory: expected a quantity/,
    ],
    [withSpec({ tolerations: { key: 'a' } }), /spec.tolerations: expected array/],
    [yaml({ ...POD, kind: 'Pdo' }), /does not serve/],
    [yaml({ ...NODE, kind: 'Node.' }), /expected a kind/],
    [yaml(pod('Shop /api')), /metadata.namespace: expected lower-case/],
    [yaml(pod('shop/two\nlines')), /Pod shop\/two lines, which is malformed/],
    [yaml(pod('shop/')), /nameless Pod/],
    [`${yaml(POD)}extra:\n  k0: &k0 [a]\n${laughs.join('\n')}`, /too large or too deeply nested/],
    [
      `kind: List\nitems:\n- &l0 {kind: List, items: []}\n${Array.from({ length: 40 }, (_, index) => `- &l${index + 1} {kind: List, items: [*l${index}, *l${index}]}`).join('\n')}`,
      /aliases or lists that expand too far/,
    ],
    ['&self {kind: List, items: [*self]}', /expand too far/],
    [
      yaml(
        list(
          ...['a', 'b', 'c'].map((name) => ({
            ...deployment(name, { replicas: 2e9 }),
            status: null,
            metadata: { name },
          })),
        ),
      ),
      /over the limit of 10,000 pods/,
    ],
    [json({ apiVersion: 'why-pending/v9', kind: 'Snapshot', savedAt: '' }), /upgrade why-pending/],
  ])('%#', async (content, cause) => {
    const { message } = await read(content).catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).toMatch(/^[^\n]*\.$/);
    expect(message).not.toContain('hunter2');
  });

  test('a large file that is cut short, has a fault, or cannot be cut into pieces', async () => {
    const failure = (content) => read(content, { uncutBytes: 4096 }).catch(({ message }) => message);
    const pods = Array.from({ length: 30 }, (_, index) => pod(`shop/p${index}`));
    expect(await failure(json(list(...pods)).slice(0, -200))).toMatch(/may have been cut short/);
    expect(await failure(yaml(list(...pods, pod('shop/'))))).toMatch(/in the part from line \d{3}, has a nameless Pod/);
    expect(await failure(`${yaml(POD)}x: [${'{},'.repeat(2_000_001)}]`)).toMatch(/from line 1, has one document over/);
  });

  test('a missing file, and too much', async () => {
    await expect(readSavedCluster([scratch({})('gone.yaml')])).rejects.toThrow(/gone.yaml does not exist\.$/);
    await expect(read('#'.repeat(2 ** 20 + 1), { maxBytes: 2 ** 20 })).rejects.toThrow(/over the limit of 1 MiB/);
  });
});
