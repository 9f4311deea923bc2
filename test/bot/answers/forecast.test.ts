import { expect, test } from 'vitest';
import { deployment, HOSTNAME, node, object, pod, withPods } from '../../support/objects.js';
import { CHANNELS, textOf } from '../../support/slack/stand-in.js';
import { namespaces, startRig } from './rig.js';

const spec = { selector: { matchLabels: { app: 'cart' } }, minAvailable: 1 };
const CLUSTER = [
  namespaces('shop', 'hush', 'drain'),
  [node('n1', { labels: { pool: 'a' } }), node('n2', { labels: { pool: 'b' } })],
  withPods(deployment('shop/cart'), ['n1']),
  object('policy/v1', 'PodDisruptionBudget', 'shop/cart', { spec }),
  withPods(deployment('hush/hush-db', { nodeSelector: { [HOSTNAME]: 'n1' } }), ['n1']),
  object('v1', 'Service', 'hush/hush-db', { spec: { selector: { app: 'hush-db' } } }),
  pod('shop/debug', { on: 'n1', volumes: [{ name: 'scratch', emptyDir: {} }] }),
  withPods(deployment('drain/plug', { requests: { cpu: '64' } }), [null]),
];
const access = { rules: [{ channels: [CHANNELS.team], namespaces: ['shop'] }] };
const start = (config = {}) => startRig({ clusters: { default: CLUSTER }, config });
const textsOf = (messages) => messages.map(textOf).join('\n').replaceAll(/[`*]/g, '');

test('drain says what would block it, get stuck and be lost', async () => {
  const text = textsOf(await (await start()).ask('drain node/n1'));
  expect(text).toContain('shop/cart would block the drain');
  expect(text).toContain('hush/hush-db would be stuck');
  expect(text).toContain('Services left with no replica: hush/hush-db');
  expect(text).toContain('No controller, so not replaced: shop/debug');
  expect(text).toContain('Would lose local data: shop/debug');
});

test.each(['pool=a', 'pool in (a, c)'])('lose %s names only what the channel may see', async (selector) => {
  const rig = await start({ access, alerts: { channel: CHANNELS.alerts } });
  const text = textsOf(await rig.ask(`lose ${selector}`, CHANNELS.team));
  expect(text).toContain('Would move, and fit: shop/cart');
  expect(text).toContain('1 workload in other namespaces is counted');
  expect(text).not.toContain('hush');
});

test('a node that does not exist is refused, and a namespace called drain is still listed', async () => {
  const rig = await start();
  expect(textsOf(await rig.ask('drain n3'))).toContain('There is no node n3');
  expect(textsOf(await rig.ask('drain'))).toContain('drain/plug');
});
