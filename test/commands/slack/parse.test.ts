import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCommand } from '../../../commands/slack/parser/parse.js';

const POD = 'api-7d9f-x2k4q';
const HEADER = 'NAMESPACE   NAME   READY   STATUS   RESTARTS   AGE';

function named(text) {
  const command = parseCommand(text);
  if (command.verb !== 'explain') return command.verb;
  const { namespace = '', kind = '', name } = command.query;
  return [namespace, kind, name].join('/');
}

describe('what people type or paste', () => {
  test.each([
    [`shop/${POD}`, `shop//${POD}`],
    [`${POD} -n shop`, `shop//${POD}`],
    [`-n shop ${POD}`, `shop//${POD}`],
    [`${POD} -nshop`, `shop//${POD}`],
    [`${POD} --namespace=shop`, `shop//${POD}`],
    [`shop ${POD}`, `shop//${POD}`],
    [`  shop \u00a0 ${POD} `, `shop//${POD}`],
    [POD, `//${POD}`],
    [`pod/${POD}`, `/Pod/${POD}`],
    [`pod ${POD} -n shop`, `shop/Pod/${POD}`],
    [`pod shop/${POD}`, `shop/Pod/${POD}`],
    ['deploy/api', '/Deployment/api'],
    ['deployment.apps/api -n shop', 'shop/Deployment/api'],
    ['shop/sts/db', 'shop/StatefulSet/db'],
    ['shop deploy/api', 'shop/Deployment/api'],
    ['shop cronjob report', 'shop/CronJob/report'],
    [`shop   ${POD}   0/1   Pending   0   14m`, `shop//${POD}`],
    [`${POD}   0/1   Init:0/2   3 (2m ago)   14m   <none>   <none>`, `//${POD}`],
    [`shop   pod/${POD}   0/1   Pending   0   14m`, `shop/Pod/${POD}`],
    [`${HEADER}\nshop   ${POD}   0/1   Pending   0   14m`, `shop//${POD}`],
    [`${HEADER} shop   ${POD}   0/1   Pending   0   14m`, `shop//${POD}`],
    [`\`\`\`${HEADER}\nshop web-1 1/1 Running 0 2d\nshop ${POD} 0/1 Pending 0 14m\`\`\``, `shop//${POD}`],
    [`kubectl describe pod ${POD} -n shop`, `shop/Pod/${POD}`],
    [`$ kubectl -n shop describe pods/${POD} | grep -A5 Events`, `shop/Pod/${POD}`],
    [`k get po ${POD} --namespace shop -o yaml --show-labels`, `shop/Pod/${POD}`],
    [`kubectl describe pod ${POD} \\\n  -n shop &amp;&amp; echo done`, `shop/Pod/${POD}`],
    ['kubectl rollout status deploy/api -n shop', 'shop/Deployment/api'],
    [`why-pending explain shop/${POD}`, `shop//${POD}`],
    [`/why-pending shop/${POD}`, `shop//${POD}`],
    [`\`shop/${POD}\``, `shop//${POD}`],
    [`“shop/${POD}”`, `shop//${POD}`],
    [`*shop/${POD}*`, `shop//${POD}`],
    [`${POD} —namespace ‘shop’`, `shop//${POD}`],
    [`${POD} –n shop`, `shop//${POD}`],
    ['Shop/API', 'shop//api'],
    ['shop/\u200bapi.', 'shop//api'],
    ['shop/<http://etcd.example.com|etcd.example.com>', 'shop//etcd.example.com'],
    ['<http://deployment.apps/api> -n <#C0123|shop>', 'shop/Deployment/api'],
    ['<@U0WHYPENDING> why is shop/api still pending?', 'shop//api'],
    ['<@U0WHYPENDING> why is api in shop stuck', 'shop//api'],
    ['status -n shop', 'shop//status'],
    ['shop/all', 'shop//all'],
    ['shop pending', 'shop//pending'],
    ['shop check 0/1 Pending 0 3m', 'shop//check'],
    ['why-pending', '//why-pending'],
    ['why-pending gateway-0', 'why-pending//gateway-0'],
    ['kubectl describe pod check -n shop', 'shop/Pod/check'],
  ])('%j', (text, expected) => expect(named(text)).toBe(expected));
});

test.each([
  ['', { verb: 'empty' }],
  ['<@U0WHYPENDING>', { verb: 'empty' }],
  ['<@U0WHYPENDING> why is this still pending?', { verb: 'empty' }],
  ['help', { verb: 'help' }],
  ['?', { verb: 'help' }],
  ['--help', { verb: 'help' }],
  ['Status', { verb: 'status' }],
  ['snoozes', { verb: 'snoozes' }],
  ['audit shop', { verb: 'audit', namespace: 'shop' }],
  ['all', { verb: 'list', namespace: undefined }],
  ['kubectl get pods -A', { verb: 'list', namespace: undefined }],
  ['-n shop', { verb: 'list', namespace: 'shop' }],
  ['ns/shop', { verb: 'list', namespace: 'shop' }],
  ['kubectl get pods -n shop', { verb: 'list', namespace: 'shop' }],
  ['shop/api —private', { verb: 'explain', private: true }],
  ['shop api 0/1 Pending 0 3m --private --cluster Prod', { verb: 'explain', private: true, cluster: 'prod' }],
  ['kubectl describe pod api | tail --private', { verb: 'explain', private: true }],
  ['kubectl --context=eu describe pod api', { verb: 'explain', private: false, cluster: 'eu' }],
])('%j is understood', (text, expected) => expect(parseCommand(text)).toMatchObject(expected));

test.each([
  ['shop/api --privat', '`--privat` is not an option.'],
  ['kubectl get pods -l app=api', '`-l` is not an option.'],
  ['api -n', '`-n` needs a value.'],
  ['shop/api --cluster --private', '`--cluster` needs a value.'],
  ['shop/api -n web', 'That names two namespaces, `shop` and `web`.'],
  ['a/b/c/d', '`a/b/c/d` does not name a pod or a workload.'],
  ['shop/äpi', '`äpi` is not a Kubernetes name.'],
  ['sh%p/api', "`sh%p` is not a namespace's name."],
])('%j is refused with its reason', (text, problem) =>
  expect(parseCommand(text)).toMatchObject({ verb: 'garbled', problem }),
);

test('whatever is typed, only valid names come out', () => {
  const piece = fc.oneof(
    fc.constantFrom('/', ' ', '-n ', '--', 'pod', 'shop', '<', '>', '|', '`', '0/1', 'kubectl ', 'audit ', '..', '\n'),
    fc.string({ unit: 'binary', maxLength: 4 }),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const command = parseCommand(pieces.join(''));
    const names = [command.namespace, command.query?.namespace, command.query?.name].filter(Boolean);
    expect(names.filter((name) => !/^[a-z\d][a-z\d.-]*$/.test(name))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
