import { expect, test } from 'vitest';
import { baselineOf, nextStepFor } from '../../../src/bot/fixes/progress.js';
import { SlackFailure } from '../../../src/slack/failure.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, job, object, podSpec, waiting, withPods } from '../../support/objects.js';
import { controlsOf, textOf } from '../../support/slack/stand-in.js';
import { MINUTE, SECOND } from '../alerts/timeline.js';
import { ANN, actionsOf, alerted, BOB, botWorld, mistyped, TEAM, VISITOR } from '../world.js';

const control = (message, id) => controlsOf(message).find(({ action_id }) => action_id.startsWith(id));
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('a fix that works reads as starting, and ends with one reply', async () => {
  const { world, alert } = await alerted({ startMs: 20 * SECOND }, mistyped('shop/api', { replicas: 3 }));
  await world.click(ANN, alert, 'apply');
  const [answer, ...detail] = await world.ask(BOB, 'shop/api');
  for (const message of [alert, answer]) {
    expect(textOf(message)).toMatch(
      /^:hourglass\w+: \*`shop\/api`: a fix is applied, and its pods are starting\*\n0 of 3/,
    );
  }
  expect(detail).toEqual([]);
  await world.pass(30 * SECOND);
  expect(world.replies(alert)).toEqual(matching(/applied a fix/, /not ready yet/, /^The fix worked/));
  expect([alert.text, answer.text]).toEqual(matching(/^Resolved/, /is not stuck/));
});

test("an undo from a typed answer reaches the alert's thread, which reopens at once and says who undid it", async () => {
  const world = botWorld({ alerts: { pendingFor: '5m' } });
  world.put(mistyped('shop/api'));
  await world.pass(6 * MINUTE);
  const alert = world.alertOn('shop/api');
  const [answer] = await world.ask(ANN, 'shop/api');
  await world.click(ANN, answer, 'apply');
  await world.pass(10 * SECOND);
  expect(control(answer, 'undo').confirm.text.text).toMatch(/^Deployment shop\/api: this takes back “.*high-mem/);
  await world.click(BOB, answer, 'undo');
  expect(textOf(alert)).not.toContain('Resolved');
  await world.pass(20 * SECOND);
  expect(world.replies(alert)).toEqual(
    matching(/^ann applied/, /^Resolved/, /^bob undid/, /^Stuck again since the fix was undone/),
  );
  expect(textOf(alert)).toContain('<@U0BOB> undid the fix that <@U0ANN> had applied');
  expect(control(alert, 'apply')).toMatchObject({ label: 'Apply again' });
  expect(control(alert, 'apply').style).toBeUndefined();
  expect(textOf(world.find(/applied a fix.*\n.*has since undone it/))).toContain('<@U0BOB>');
});

test('after a private Apply, Undo is in the audit list; and it says so if the workload is gone', async () => {
  const world = botWorld({ alerts: { channel: undefined } });
  world.put(mistyped('shop/api'));
  await world.pass(SECOND);
  await world.click(ANN, (await world.ask(ANN, 'shop/api --private'))[0], 'apply');
  const [list] = await world.ask(ANN, 'audit');
  world.workloads.delete('api');
  expect(textOf((await world.click(ANN, list, 'undo'))[0])).toBe(
    'Nothing was undone. Deployment `shop/api` no longer exists.',
  );
});

test('a private report whose response URL has expired comes as a direct message', async () => {
  const { world } = await alerted();
  const [answer] = await world.ask(ANN, 'shop/api --private');
  world.services.slack.respond = () => Promise.reject(new SlackFailure('rejected', 'expired_url'));
  world.services.slack.ephemeral = () => Promise.reject(new SlackFailure('not-in-channel', 'channel_not_found'));
  await world.click(ANN, answer, 'apply');
  expect(actionsOf(world.top(ANN)[0])).toEqual(['undo_fix']);
});

test('someone who is no operator learns whom to ask and the command for this cluster, where they clicked', async () => {
  const { world, alert } = await alerted({ clusters: [{ name: 'prod', context: 'arn:eks/prod one' }] });
  const detail = world.messages.find(({ threadTs }) => threadTs === alert.ts);
  const [refusal] = await world.click(VISITOR, { ...alert, ts: detail.ts, threadTs: alert.ts }, 'apply');
  expect(refusal).toMatchObject({ visibleTo: VISITOR, threadTs: alert.ts });
  await world.click(VISITOR, alert, 'apply');
  expect(textOf(world.modals.get(VISITOR))).toBe(textOf(refusal));
  expect(textOf(refusal)).toMatch(
    /Ask <@U0ANN> or <@U0BOB>\.[\s\S]*kubectl '--context=arn:eks\/prod one' -n shop patch/,
  );
});

test('a claim can be taken over and released, and a snooze lifted, on the alert itself', async () => {
  const { world, alert } = await alerted();
  const menu = control(alert, 'snooze').block_id;
  await world.click(ANN, alert, "I'm on it");
  await world.click(BOB, alert, 'Take over');
  expect(textOf(alert)).toContain('<@U0BOB> is on it');
  await world.click(BOB, alert, 'Release');
  await world.click(BOB, alert, 'snooze', '8h');
  expect(textOf((await world.ask(BOB, 'snoozes', alert.channel))[0])).toMatch(/Snoozed until <!date.*20:00 UTC>/);
  expect(await world.click(ANN, alert, 'Lift snooze')).toEqual([]);
  expect(textOf(alert)).not.toMatch(/on it|Snoozed/);
  expect(control(alert, 'snooze').block_id).not.toBe(menu);
});

test('Re-check early in an outage says that the cluster cannot be read, and the fix comes back afterwards', async () => {
  const { world, alert } = await alerted();
  const { lookup } = world.services.cluster;
  const { get } = lookup;
  lookup.get = async () => ({ status: 'unknown', gap: { kind: 'Pod', problem: 'unavailable' } });
  await world.click(ANN, alert, 'recheck');
  expect(textOf(alert)).toContain('cannot be read at present');
  expect(textOf(alert)).not.toMatch(/Updated|Observed/);
  lookup.get = get;
  await world.pass(25 * SECOND);
  expect(actionsOf(alert)).toContain('apply_fix');
});

test('a form that cannot end in a button says so beforehand', async () => {
  const image = 'example.test/app:absent';
  const failed = { on: 'n1', status: waiting('ErrImagePull', `failed to resolve reference "${image}": not found`) };
  const argo = { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/big' } };
  const world = botWorld();
  await world.pass(SECOND);
  world.set(
    withPods(deployment('shop/mailer', { image }), [failed]),
    withPods(deployment('shop/big', { requests: { cpu: '7' }, ...argo }), [null]),
  );
  for (const [name, why] of [
    ['mailer', '`image` is beyond'],
    ['big', 'Argo CD would revert'],
  ]) {
    const messages = await world.ask(ANN, `shop/${name}`, TEAM);
    const asking = messages.find((message) => control(message, 'question'));
    expect(control(asking, 'question').label).toBe('Work out the change…');
    expect(textOf(asking)).toContain(`by hand: ${why}`);
  }
});

test("after a CronJob's fix, the Job to delete is named for as long as it is stuck", () => {
  const cron = object('batch/v1', 'CronJob', 'shop/report', {
    spec: { jobTemplate: { spec: { template: { spec: podSpec() } } } },
  });
  const ownerReferences = [
    { apiVersion: 'batch/v1', kind: 'CronJob', name: 'report', uid: cron.metadata.uid, controller: true },
  ];
  const withJob = (name) => sourcesOf([cron, withPods(job(name, { metadata: { ownerReferences } }), [null])]).snapshot;
  const subject = { kind: 'CronJob', namespace: 'shop', name: 'report' };
  const run = {
    request: { offer: { subject } },
    steps: [{ target: subject }],
    ...baselineOf(subject, withJob('shop/report-1')),
  };
  expect(nextStepFor(run, withJob('shop/report-1'))).toMatch(/^Delete Job `shop\/report-1`/);
  expect(nextStepFor(run, withJob('shop/report-2'))).toBeUndefined();
});
