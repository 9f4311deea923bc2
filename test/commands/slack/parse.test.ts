import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readMessage } from '../../../commands/slack/parser/message-text.js';
import { parseCommand } from '../../../commands/slack/parser/parse.js';
import { verbOf } from '../../../commands/slack/verbs.js';
import { findInText } from '../../../src/bot/answers/find.js';
import { ANSWER } from '../../../src/bot/answers/request.js';
import { SEES_EVERYTHING } from '../../../src/model/text.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, object, pod, statefulSet, waiting, withPods } from '../../support/objects.js';

const POD = 'api-7d9f-x2k4q';
const HEADER = 'NAMESPACE   NAME   READY   STATUS   RESTARTS   AGE';

const { snapshot } = sourcesOf([
  ['shop', 'web', 'why-pending', 'monitoring'].map((name) => object('v1', 'Namespace', name)),
  [
    pod(`shop/${POD}`),
    pod('shop/pending'),
    pod('shop/check'),
    pod('why-pending/gateway-0'),
    pod('shop/web-1', { on: 'n1' }),
  ],
  pod('shop/puller', { on: 'n1', status: waiting('ErrImagePull') }),
  withPods(deployment('shop/api'), [null]),
  withPods(deployment('web/api'), ['n1']),
  withPods(deployment('monitoring/metrics'), ['n1']),
  withPods(statefulSet('shop/db'), [null]),
]);
const view = { snapshot, viewer: SEES_EVERYTHING, inCluster: '' };

async function resolved(text) {
  const found = await findInText(text, view);
  if (found?.is === 'several') return found.objects.map(({ name }) => name).join();
  return found?.is === 'name' ? found.query : found?.namespace;
}

/** `namespace/name` of what the text is taken to be about, on that cluster. */
async function named(text) {
  const command = typeof text === 'string' ? parseCommand(text) : { verb: 'find', text: readMessage(text) };
  const query = command.verb === 'find' ? await resolved(command.text) : (command.query ?? command.verb);
  return typeof query === 'object' ? `${query.namespace ?? ''}/${query.name}` : query;
}

describe('what people type or paste', () => {
  test.each([
    `shop/${POD}`,
    `${POD} -n shop`,
    `-n shop ${POD}`,
    `${POD} -nshop`,
    `${POD} --namespace=shop`,
    `shop ${POD}`,
    `${POD} shop`,
    `  shop \u00a0 ${POD} `,
    `pod ${POD} -n shop`,
    `pod shop/${POD}`,
    `shop/${POD} Pending`,
    `shop   ${POD}   0/1   Pending   0   14m`,
    `shop   pod/${POD}   0/1   Pending   0   14m`,
    `${HEADER}\nshop   ${POD}   0/1   Pending   0   14m`,
    `${HEADER} shop   ${POD}   0/1   Pending   0   14m`,
    `\`\`\`${HEADER}\nshop web-1 1/1 Running 0 2d\nshop ${POD} 0/1 Pending 0 14m\`\`\``,
    `me@laptop:~/src/web$ kubectl get pods -n shop\nNAME READY STATUS RESTARTS AGE\nweb-1 1/1 Running 0 2d\n${POD} 0/1 Pending 0 14m`,
    `kubectl describe pod ${POD} -n shop`,
    `kubectl logs ${POD} main -n shop --previous`,
    `$ kubectl -n shop describe pods/${POD} | grep -A5 Events`,
    `➜  web git:(main) k get po ${POD} --namespace shop -o yaml --show-labels`,
    `kubectl describe pod ${POD} \\\n  -n shop &amp;&amp; echo done`,
    `kubectl why-pending shop/${POD}`,
    `why-pending explain shop/${POD}`,
    `/why-pending shop/${POD}`,
    `\`shop/${POD}\``,
    `“shop/${POD}”`,
    `*shop/${POD}*`,
    `${POD} —namespace ‘shop’`,
    `${POD} –n shop`,
    `Pod shop/${POD} has been in a non-ready state for longer than 15 minutes.`,
    `hey - ${POD} won't start since the web upgrade, and/or the metrics one?`,
    `<https://console.example.test/k8s/ns/shop/pods/${POD}>`,
    `alertname=KubePodNotReady job=metrics namespace=shop pod=${POD}`,
  ])('%j', async (text) => expect(await named(text)).toBe(`shop/${POD}`));

  test.each([
    [POD, `/${POD}`],
    [`${POD} is pending`, `/${POD}`],
    [`${POD}   0/1   Init:0/2   3 (2m ago)   14m   <none>   <none>`, `/${POD}`],
    ['web-1 1/1 Running 0 2d\npuller 0/1 ErrImagePull 0 3m', 'shop/puller'],
    ['Shop/API', 'shop/api'],
    ['shop/\u200bapi.', 'shop/api'],
    ['shop/<http://etcd.example.com|etcd.example.com>', 'shop/etcd.example.com'],
    ['<@U0WHYPENDING> why is shop/api still pending?', 'shop/api'],
    ['<@U0WHYPENDING> why is api in web stuck', 'web/api'],
    ['api seems slower than usual', 'shop/api'],
    ['both api and db went red', 'api,db'],
    ['staging   api-5c6d-zz2k4   0/1   Pending   0   14m', 'staging/api-5c6d-zz2k4'],
    ['Pod gone-5c6d-zz2k4 is not ready, says metrics', '/gone-5c6d-zz2k4'],
    ['status -n shop', 'shop/status'],
    ['shop/all', 'shop/all'],
    ['shop pending', 'shop/pending'],
    ['shop check 0/1 Pending 0 3m', 'shop/check'],
    ['why-pending', '/why-pending'],
    ['why-pending gateway-0', 'why-pending/gateway-0'],
    ['kubectl describe pod check -n shop', 'shop/check'],
  ])('%j', async (text, expected) => expect(await named(text)).toBe(expected));

  test.each([
    [`pod/${POD}`, { kind: 'Pod', name: POD }],
    ['deployment.apps/api -n shop', { kind: 'Deployment', namespace: 'shop', name: 'api' }],
    ['shop/sts/db', { kind: 'StatefulSet', namespace: 'shop', name: 'db' }],
    ['shop deploy/api', { kind: 'Deployment', namespace: 'shop', name: 'api' }],
    ['shop cronjob report', { kind: 'CronJob', namespace: 'shop', name: 'report' }],
    ['kubectl rollout status deploy/api -n shop', { kind: 'Deployment', namespace: 'shop', name: 'api' }],
    ['<http://deployment.apps/api> -n <#C0123|shop>', { kind: 'Deployment', namespace: 'shop', name: 'api' }],
    ['kubectl describe pvc data -n shop', { claim: true, namespace: 'shop', name: 'data' }],
    ['pvc/data', { claim: true, name: 'data' }],
  ])('%j keeps its kind', async (text, expected) => {
    const command = parseCommand(text);
    expect(command.query ?? (await resolved(command.text))).toMatchObject(expected);
  });
});

test.each([
  [
    {
      attachments: [
        {
          fields: [
            { title: 'Namespace', value: 'shop' },
            { title: 'Deployment', value: 'api' },
          ],
        },
      ],
    },
  ],
  [
    {
      blocks: [
        {
          type: 'section',
          fields: [
            { type: 'mrkdwn', text: '*Namespace:*\nshop' },
            { type: 'mrkdwn', text: '*Name:*\napi' },
          ],
        },
      ],
    },
  ],
  [
    {
      blocks: [
        {
          type: 'rich_text',
          elements: [{ type: 'rich_text_section', elements: [{ text: 'shop/' }, { text: 'api' }] }],
        },
      ],
    },
  ],
  [{ text: '[Triggered] replicas missing on kube_namespace:shop,kube_deployment:api' }],
])('another app’s message %j is read', async (message) => expect(await named(message)).toBe('shop/api'));

test.each([
  ['', { verb: 'empty' }],
  ['<@U0WHYPENDING>', { verb: 'empty' }],
  ['<@U0WHYPENDING> why is this still pending?', { verb: 'empty' }],
  ['help', { verb: 'help' }],
  ['help me', { verb: 'help' }],
  ['?', { verb: 'help' }],
  ['--help', { verb: 'help' }],
  ['all', { verb: 'list', namespace: undefined }],
  ['kubectl get pods -A', { verb: 'list', namespace: undefined }],
  ['-n shop', { verb: 'list', namespace: 'shop' }],
  ['ns/shop', { verb: 'list', namespace: 'shop' }],
  ['kubectl get pods -n shop', { verb: 'list', namespace: 'shop' }],
  ['kubectl get deploy -n shop', { verb: 'list', namespace: 'shop' }],
  ['shop/api —private', { verb: 'explain', flags: { private: true } }],
  ['shop api 0/1 Pending 0 3m --private --cluster Prod', { verb: 'find', flags: { private: true, cluster: 'prod' } }],
  ['kubectl describe pod api | tail --private', { verb: 'find', flags: { private: true } }],
  ['kubectl --context=eu describe pod api', { verb: 'find', flags: { private: false, cluster: 'eu' } }],
])('%j is understood', (text, expected) => expect(parseCommand(text)).toMatchObject(expected));

test.each([
  ['Status', 'status'],
  ['snoozes', 'snoozes'],
  ['audit shop', 'audit'],
  ['history 2d shop', 'history'],
  ['status -n shop', undefined],
  ['history/api', undefined],
  ['history deploy api', undefined],
  ['kubectl describe pod history', undefined],
])('%j has the verb %s', (text, name) => expect(verbOf(parseCommand(text))?.name).toBe(name));

test.each([
  ['shop/api --privat', '`--privat` is not an option.'],
  ['kubectl describe pod api -n shop --pivate', '`--pivate` is not an option.'],
  ['kubectl get pods -l app=api', '`-l` is not an option.'],
  ['api -n', '`-n` needs a value.'],
  ['shop/api --cluster --private', '`--cluster` needs a value.'],
  ['shop/deploy/api -n web', 'That names two namespaces, `shop` and `web`.'],
  ['a/b/c/d', '`a/b/c/d` does not name a pod or a workload.'],
  ['shop/äpi', '`äpi` is not a Kubernetes name.'],
  ['sh%p/api', "`sh%p` is not a namespace's name."],
])('%j is refused with its reason', (text, problem) =>
  expect(parseCommand(text)).toMatchObject({ verb: 'garbled', problem }),
);

describe('whatever is typed', () => {
  const PIECES =
    '/| |\n|-n |--|=|:|.|-|<|>|`|*|\\|0/1| 3m|pod|pvc|ns|in|shop|api|job|kubectl |k get |audit |history |constructor|__proto__';
  const piece = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom('|', ...PIECES.split('|')) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 4 }) },
  );
  const typed = fc.array(piece, { maxLength: 30, size: 'max' }).map((pieces) => pieces.join(''));
  const runs = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };
  const namesOf = (holder) => [holder?.namespace, holder?.name].filter((name) => name !== undefined);
  const isInvalid = (name) => !/^[a-z\d][a-z\d.-]*$/.test(name);

  test('only valid names come out, in a question that a worker accepts and can match', async () => {
    const property = fc.asyncProperty(typed, async (text) => {
      const command = parseCommand(text);
      verbOf(command);
      const holders = [command, command.query, command.text, ...(command.text?.names ?? [])];
      expect(holders.flatMap(namesOf).filter(isInvalid)).toEqual([]);
      if (['explain', 'list', 'find'].includes(command.verb)) ANSWER.payload.shape.question.parse(command);
      if (command.text) await findInText(command.text, view);
    });
    await fc.assert(property, runs);
  });

  test('a --private on a line of its own is never lost', () => {
    fc.assert(
      fc.property(typed, (text) => parseCommand(`${text}\n\n--private`).flags.private),
      runs,
    );
  });

  test('any message gives a bounded list of valid names', () => {
    const message = fc.record({
      text: typed.map((text) => text.repeat(20)),
      attachments: fc.jsonValue(),
      blocks: fc.jsonValue(),
    });
    const property = fc.property(message, (sent) => {
      const { names } = readMessage(sent);
      return names.length <= 200 && !names.flatMap(namesOf).some(isInvalid);
    });
    fc.assert(property, { ...runs, numRuns: runs.numRuns / 10 });
  });
});
