import { expect, onTestFinished, test } from 'vitest';
import { audit, latestAttempts } from '../../../src/bot/fixes/audit.js';
import { auditList } from '../../../src/bot/fixes/messages/audit.js';
import { offerFixes } from '../../../src/bot/fixes/offer.js';
import { Signed } from '../../../src/bot/fixes/signer.js';
import { readOffer } from '../../../src/bot/fixes/stored-offer.js';
import { Config } from '../../../src/config/schema/config.js';
import { stepOf } from '../../../src/engine/fixes/steps.js';
import { openState } from '../../../src/state/state.js';
import { createLog } from '../../../src/telemetry/log.js';
import { createMetrics } from '../../../src/telemetry/metrics.js';
import { deployment, NOW } from '../../support/objects.js';
import { textOf } from '../../support/slack/stand-in.js';

const target = { kind: 'Deployment', namespace: 'shop', name: 'api' };
const operator = { slackUsers: ['U0OPERATOR'], kubernetesGroups: ['why-pending:platform'] };
const stepTo = (shape, id = 'shop/api') =>
  stepOf({ verb: 'patch', before: deployment(id), after: deployment(id, shape) });
const FIX = {
  id: 'f',
  title: 'Select a pool',
  proof: 'simulated',
  steps: [stepTo({ nodeSelector: { pool: 'a' } })],
  diff: '',
  platform: [],
  tolerates: [],
};

async function setUp(remediation = {}, cluster = {}) {
  const state = await openState();
  onTestFinished(() => state.close());
  const services = {
    config: Config.parse({ clusters: [{ name: 'prod' }], remediation: { operators: [operator], ...remediation } }),
    env: { SLACK_BOT_TOKEN: 'xoxb-1' },
    records: state.records,
    log: createLog({ level: 'silent' }),
    metrics: createMetrics(),
    clock: { now: () => NOW },
    cluster: { name: 'prod', api: {}, health: () => ({ stale: false }), ...cluster },
  };
  const offer = async (fix = {}) => {
    const diagnosis = {
      pod: null,
      workload: { apiVersion: 'apps/v1', ...target },
      observedAt: new Date(NOW).toISOString(),
    };
    return (await offerFixes(services, target, { ...diagnosis, fixes: [{ ...FIX, ...fix }] }))[0];
  };
  return { services, offer };
}

const argo = { tool: 'argocd', selfHeals: true };
const gpu = { tolerates: ['gpu=a100:NoSchedule'] };

test.each([
  ['has not been shown to work', { proof: 'unproven' }, {}],
  ['switched off', {}, { enabled: false }],
  ['no operators are configured', {}, { operators: [] }],
  ['no operator is configured for what this changes', {}, { operators: [{ ...operator, namespaces: ['bank'] }] }],
  ['does not list `nodes`', { platform: ['nodes'] }, { platform: ['quotas'] }],
  ['does not list `gpu=a100:NoSchedule`', gpu, { tolerableTaints: ['gpu=t4', 'gp', 'gpu=a100:NoExecute'] }],
  ['Argo CD would revert it', { managedBy: argo }, {}],
  ['`image` is beyond what a click may change', { steps: [stepTo({ image: 'example.test/app:2' })] }, {}],
  ['a saved copy', {}, {}, { api: undefined }],
  ['stale', {}, {}, { health: () => ({ stale: true }) }],
])('no button: %s', async (reason, fix, remediation, cluster = {}) => {
  const { offer } = await setUp(remediation, cluster);
  expect(await offer(fix)).toEqual({ fixId: 'f', kind: 'none', reason: expect.stringContaining(reason) });
});

test.each([
  [{ proof: 'modelled' }, {}],
  [{ platform: ['nodes'] }, { platform: ['nodes'] }],
  [gpu, {}],
  ...['gpu', 'gpu=a100', 'gpu:NoSchedule', 'gpu=a100:NoSchedule'].map((entry) => [gpu, { tolerableTaints: [entry] }]),
  [{ managedBy: { tool: 'helm', selfHeals: false } }, {}],
  [{ managedBy: argo }, { underSelfHealing: true }],
])('%j gets a button under %j', async (fix, remediation) => {
  const { offer } = await setUp(remediation);
  expect((await offer(fix)).kind).toBe('apply');
});

test('advice has neither a button nor an excuse, and a question has its own button', async () => {
  const { offer } = await setUp();
  const advice = { steps: [], proof: 'unproven' };
  expect(await offer(advice)).toEqual({ fixId: 'f', kind: 'none' });
  expect((await offer({ ...advice, question: { id: 'q', label: 'CPU', initial: '1' } })).kind).toBe('question');
});

test('the same fix keeps its id, and one offer cannot be put in the place of another', async () => {
  const { services, offer } = await setUp();
  const [mild, drastic] = [await offer(), await offer({ steps: [stepTo({ nodeSelector: { pool: 'b' } })] })];
  expect((await offer()).id).toBe(mild.id);
  expect(drastic.id).not.toBe(mild.id);
  const stored = services.records.of({ name: 'offers', version: 1, schema: Signed, ttlMs: 60_000 });
  await stored.put(mild.id, await stored.get(drastic.id));
  expect(await readOffer(services, mild.id)).toBeUndefined();
  expect([mild.id, drastic.id]).not.toContain((await offer()).id);
});

test('the audit list shows an attempt only to those who may see every namespace that it touches', async () => {
  const { services, offer } = await setUp();
  const { id } = await offer({ steps: [stepTo({ nodeSelector: { pool: 'a' } }, 'bank/driver')] });
  const attempt = { id: 'a', action: 'apply', person: { id: 'U0OPERATOR' }, place: { channel: 'C1' } };
  await audit(services, { ...attempt, offer: await readOffer(services, id) }, 'applied');
  expect(await latestAttempts(services, () => ['shop'])).toEqual([]);
  expect(textOf(await auditList(services, await latestAttempts(services, () => ['shop', 'bank'])))).toContain(
    'applied a fix for Deployment `shop/api`',
  );
});
