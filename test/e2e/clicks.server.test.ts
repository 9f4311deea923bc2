import { afterAll, beforeAll, expect, test } from 'vitest';
import { Signer } from '../../src/bot/fixes/signer.js';
import { readOffer } from '../../src/bot/fixes/stored-offer.js';
import { openState } from '../../src/state/state.js';
import { waitingStatus } from '../support/kubelet.js';
import { deployment, node, object, podSpec } from '../support/objects.js';
import { startProxy } from '../support/proxy.js';
import { CHANNELS, controlsOf, textOf, USERS } from '../support/slack/stand-in.js';
import { MISTYPED, poolOf, startWorkspace, useCluster } from './fix-rig.js';

const COLLEAGUE = 'U0COLLEAGUE';
const operators = [
  { slackUsers: [USERS.operator], kubernetesGroups: ['why-pending:platform'] },
  { slackUsers: [COLLEAGUE], kubernetesGroups: ['why-pending:shop'] },
];
const config = { clusters: [{ name: 'prod' }], remediation: { operators, patience: '1s', platform: ['nodes'] } };

// The bot's config lets the colleague act anywhere; Kubernetes lets them act in `shop` alone.
const cluster = useCluster(
  { config, operatorRole: { namespaces: { 'why-pending:shop': ['shop'] } } },
  {
    status: (pod) =>
      pod.spec.containers[0].image.endsWith(':absent')
        ? waitingStatus(pod, 'ImagePullBackOff', 'Back-off pulling image')
        : undefined,
  },
);

let rig;
let slack;
let bot;
let proxy;
let colleague;
const live = (workload) => cluster.admin.get(workload);
const setPool = (workload, pool) =>
  cluster.admin.patch(workload, { spec: { template: { spec: { nodeSelector: { pool } } } } });
const actionIds = (message) => controlsOf(message).map(({ action_id }) => action_id);

async function offered(id, workload?) {
  const stuck = await rig.stick(id, workload);
  return { stuck, answer: await rig.ask(stuck) };
}

beforeAll(async () => {
  rig = await startWorkspace(cluster, config);
  ({ slack } = rig);
  slack.workspace.addUser(COLLEAGUE);
  colleague = slack.as(COLLEAGUE);
  proxy = await startProxy(cluster.plane.url);
  bot = await rig.addBot({ kubeconfig: cluster.plane.kubeconfigFor({ token: cluster.token, url: proxy.url }) });
});

afterAll(async () => {
  await rig?.stop();
  await proxy?.stop();
});

test('a double click and two people at once apply a fix once, and its button gives way', async () => {
  const { stuck, answer } = await offered('shop/twice');
  const old = structuredClone(answer);
  await Promise.all([slack.operator, slack.operator, colleague].map((person) => person.click(old, 'apply')));
  await rig.reply(answer, /scheduled and ready/);
  const turnedDown = () =>
    slack.workspace.messages.filter((message) => message.visibleTo && /already/.test(message.text));
  await expect.poll(() => turnedDown().length).toBe(2);
  expect((await live(stuck)).metadata.generation).toBe(2);
  expect(rig.replies(answer, /applied a fix/)).toHaveLength(1);
  expect(await rig.events(stuck)).toHaveLength(1);
  expect(textOf(answer)).toMatch(/<@U\w+> applied: /);
  expect(actionIds(answer)).not.toContain('apply_fix');
  await expect.poll(() => textOf(answer)).toContain('is not stuck');
});

test('an operator outside their namespace is refused by Kubernetes itself, and the button goes on working', async () => {
  const { stuck, answer } = await offered('bank/ledger');
  expect(textOf(await rig.refused(colleague, answer))).toMatch(
    /Kubernetes refused .*why-pending:operator.* cannot patch/,
  );
  expect((await live(stuck)).metadata.generation).toBe(1);
  await slack.operator.click(answer, 'apply');
  await rig.reply(answer, /scheduled and ready/);
});

test('a fix that is no longer the one that was confirmed is refused, and Re-check gives the new one', async () => {
  const { stuck, answer } = await offered('shop/moved');
  const old = structuredClone(answer);
  await setPool(stuck, 'high_mem');
  await cluster.admin.waitFor(stuck, ({ status }) => status.observedGeneration === 2);
  const refusal = await rig.refused(slack.operator, old);
  expect(textOf(refusal)).toContain('The cluster has changed');
  expect(poolOf(await live(stuck))).toBe('high_mem');
  await slack.operator.click(refusal, 'recheck');
  await slack.waitForMessage(/- +pool: high_mem/);
});

test('Undo restores the changed field and keeps what others changed; it works once, for operators', async () => {
  const { stuck, answer } = await offered('shop/undone');
  const old = structuredClone(answer);
  await slack.operator.click(answer, 'apply');
  await rig.reply(answer, /scheduled and ready/);
  const applied = await rig.reply(answer, /applied a fix/);
  const withUndo = structuredClone(applied);
  await cluster.admin.patch(stuck, { spec: { template: { spec: { terminationGracePeriodSeconds: 7 } } } });
  expect(textOf(await rig.refused(slack.developer, applied, 'undo'))).toContain('not an operator');

  await colleague.click(applied, 'undo');
  await rig.reply(answer, new RegExp(`<@${COLLEAGUE}> undid the fix`));
  expect((await live(stuck)).spec.template.spec).toEqual({
    ...stuck.spec.template.spec,
    terminationGracePeriodSeconds: 7,
  });
  await expect.poll(() => actionIds(applied)).toEqual([]);
  expect((await rig.events(stuck)).map(({ reason }) => reason).sort()).toEqual(['FixApplied', 'FixUndone']);
  expect(textOf(await rig.refused(colleague, withUndo, 'undo'))).toContain('already undone');

  const reapplied = await rig.after(
    () => slack.operator.click(old, 'apply'),
    /applied a fix/,
    ({ text }) => text.includes('undone'),
  );
  await setPool(stuck, 'other');
  expect(textOf(await rig.refused(slack.operator, reapplied, 'undo'))).toContain('changed by someone else');
  expect(poolOf(await live(stuck))).toBe('other');
});

test('the thread hears that the pod is scheduled, what blocks it now, and that the fix was reverted', async () => {
  const { stuck, answer } = await offered(
    'shop/blocked',
    deployment('shop/blocked', { ...MISTYPED, image: 'example.test/app:absent' }),
  );
  await slack.operator.click(answer, 'apply');
  await rig.reply(answer, /is scheduled, on `n1`, and not ready yet/);
  await rig.reply(answer, /0 of 1 pod ready. What blocks it now: .*image/);
  await setPool(stuck, 'highmem');
  await rig.reply(answer, /was reverted/);
  expect(rig.replies(answer, /The fix worked/)).toEqual([]);
});

test('a bare pod is resized, and says beforehand that this cannot be undone', async () => {
  const { stuck, answer } = await offered(
    'shop/bare',
    object('v1', 'Pod', 'shop/bare', { labels: { app: 'bare' }, spec: podSpec({ requests: { cpu: '500' } }) }),
  );
  expect(controlsOf(answer)[0].confirm.text.text).toContain('cannot be undone');
  await slack.operator.click(answer, 'apply');
  await rig.reply(answer, /scheduled and ready/);
  expect((await live(stuck)).spec).toMatchObject({
    nodeName: 'n1',
    containers: [{ resources: { requests: { cpu: '500m' } } }],
  });
  expect(actionIds(await rig.reply(answer, /applied a fix/))).toEqual([]);
});

test('a node is uncordoned where that kind of change is enabled', async () => {
  const spare = await cluster.admin.apply(node('spare', { labels: { disk: 'nvme' }, cordoned: true }));
  const { answer } = await offered('shop/fast', deployment('shop/fast', { nodeSelector: { disk: 'nvme' } }));
  await slack.operator.click(answer, 'apply');
  await rig.reply(answer, /scheduled and ready, on `spare`/);
  expect(await rig.events(spare)).toMatchObject([{ reason: 'FixApplied' }]);
});

test.each([
  ['a channel that the bot has not joined', 'unjoined', { channel: CHANNELS.unjoined }],
  ['a private answer', 'private', { flags: '--private' }],
])('in %s, the button gives way and the reports arrive', async (_, name, where) => {
  const stuck = await rig.stick(`shop/${name}`);
  const ask = () => slack.operator.command(`shop/deploy/${name} ${where.flags ?? ''}`, where.channel);
  const answer = await rig.after(ask, /passed simulation/);
  const ending = await rig.after(() => slack.operator.click(answer, 'apply'), /scheduled and ready/);
  expect(ending.visibleTo).toBe(answer.visibleTo);
  expect(textOf(answer)).toContain(`<@${USERS.operator}> applied`);
  expect(actionIds(answer)).not.toContain('apply_fix');
  expect(poolOf(await live(stuck))).toBe('high-mem');
});

test('a modal refuses a bad entry, shows the diff of a good one, and authorises each submission', async () => {
  const quota = object('v1', 'ResourceQuota', 'metered/quota', { spec: { hard: { 'requests.cpu': '2' } } });
  await cluster.admin.apply(quota);
  await cluster.admin.waitFor(quota, ({ status }) => status.used);
  const stuck = await cluster.admin.apply(deployment('metered/api'));
  await cluster.admin.waitFor(stuck, ({ status }) => status.conditions?.some(({ type }) => type === 'ReplicaFailure'));
  const answer = await rig.ask(stuck);
  const question = await slack.waitForControl('question', 'metered/api');
  const modalText = () => textOf(slack.operator.modal ?? {});
  expect(textOf(await rig.refused(slack.developer, question, 'question'))).toContain('not an operator');

  await slack.operator.click(question, 'question');
  await expect.poll(modalText).toContain('Nothing changes yet');
  await slack.operator.submit('requests.cpu=lots');
  await expect.poll(modalText).toContain('a quantity above zero');
  await slack.operator.submit('requests.cpu=1000m');
  await expect.poll(modalText).toMatch(/\+ +cpu: "?(1000m|1)\b/);
  expect((await live(stuck)).metadata.generation).toBe(1);

  const confirmation = structuredClone(slack.operator.modal);
  await slack.developer.submit({}, slack.operator.modal);
  await expect.poll(() => textOf(slack.developer.ephemerals.at(-1))).toMatch(/not an operator[\s\S]*kubectl/);
  await slack.operator.submit({}, confirmation);
  expect(slack.operator.modal).toBeUndefined();
  await rig.reply(answer, /scheduled and ready/);
  expect((await live(stuck)).spec.template.spec.containers[0].resources).toEqual({ requests: { cpu: '1' } });

  // The server stored `1000m` as `1`, which is not someone else's change.
  await slack.operator.click(await rig.reply(answer, /applied a fix/), 'undo');
  await rig.reply(answer, /undid the fix/);
  expect((await live(stuck)).spec.template.spec.containers[0].resources).toEqual({});
});

test('a job that the bot did not sign changes nothing, and a signed one that comes again changes nothing more', async () => {
  const { stuck, answer } = await offered('shop/signed');
  const state = await openState({ redisUrl: cluster.redis.url });
  const services = { env: slack.env(), records: state.records };
  const signer = new Signer(slack.botToken);
  const request = {
    id: 'by-hand',
    action: 'apply',
    issuedAt: Date.now(),
    person: { id: USERS.operator, name: 'operator', slackGroups: [] },
    offer: await readOffer(services, controlsOf(answer).find(({ action_id }) => action_id === 'apply_fix').value),
    place: { channel: answer.channel, ts: answer.ts, responseUrl: '', private: false },
  };
  const send = (payload) => state.jobs.enqueue({ cluster: 'prod', lane: 'fixes' }, 'apply-fix', payload);
  const theirs = signer.sign('apply-fix', { ...request, person: { ...request.person, id: USERS.developer } });
  await send(new Signer('another key').sign('apply-fix', request));
  await send({ ...theirs, body: JSON.stringify(request) });
  await send(signer.sign('undo-fix', request));
  await expect.poll(bot.metrics).toMatch(/outcome="forged"\} 3/);
  expect((await live(stuck)).metadata.generation).toBe(1);

  const replayed = signer.sign('apply-fix', {
    ...request,
    id: 'old',
    issuedAt: Date.now() - 11 * 60_000,
    place: { ...request.place, threadTs: answer.ts },
  });
  await rig.after(() => send(replayed), /waited too long/);

  await Promise.all([1, 2, 3].map(() => send(signer.sign('apply-fix', request))));
  await rig.reply(answer, /scheduled and ready/);
  await state.close();
  expect((await live(stuck)).metadata.generation).toBe(2);
  expect(rig.replies(answer, /applied a fix/)).toHaveLength(1);
});

test('no fix is applied while the cache is stale, and after a flush an old button offers Re-check', async () => {
  const { stuck, answer } = await offered('shop/stale');
  const staleness = async () => /^why_pending_cache_stale\S* (\d)/m.exec(await bot.metrics())?.[1];
  await proxy.refuse();
  await expect.poll(staleness).toBe('1');
  expect(textOf(await rig.refused(slack.operator, answer))).toContain('stale');
  await proxy.restore();
  await expect.poll(staleness).toBe('0');

  await cluster.redis.flush();
  const refusal = await rig.refused(slack.operator, answer);
  expect(textOf(refusal)).toContain('no longer on record');
  expect((await live(stuck)).metadata.generation).toBe(1);
  await slack.operator.click(refusal, 'recheck');
  const fresh = await slack.waitForMessage(
    (message) => message !== answer && /shop\/stale/.test(message.text) && actionIds(message).includes('apply_fix'),
  );
  await slack.operator.click(fresh, 'apply');
  await cluster.admin.waitFor(stuck, (workload) => poolOf(workload) === 'high-mem');
});
