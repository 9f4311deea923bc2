import { expect, onTestFinished, test } from 'vitest';
import { deployment } from '../support/objects.js';
import { CHANNELS, controlsOf, GROUPS, textOf, USERS } from '../support/slack/stand-in.js';
import { MISTYPED, poolOf, startWorkspace, useCluster } from './fix-rig.js';

const config = {
  alerts: { channel: CHANNELS.alerts, pendingFor: '1s' },
  remediation: {
    operators: [
      {
        slackGroups: [GROUPS.platform],
        slackUsers: [USERS.guest, USERS.outsider],
        kubernetesGroups: ['why-pending:platform'],
      },
    ],
  },
};

const cluster = useCluster({ config });

test.each(['socket', 'http'])(
  'in %s mode, a stuck Deployment goes through alert and click to a bound pod',
  async (mode) => {
    await cluster.redis.flush();
    const { slack, addBot, stick, refused, reply, after, events, stop } = await startWorkspace(cluster, config, mode);
    onTestFinished(stop);
    const bot = await addBot();
    const id = `${mode}/checkout`;
    const checkout = await stick(id, deployment(id, { replicas: 2, ...MISTYPED }));

    const alert = await slack.waitForControl('apply', id);
    expect(slack.messages(CHANNELS.alerts)).toEqual([alert]);
    expect(textOf(alert)).toMatch(/passed simulation[\s\S]*- +pool: highmem\n\+ +pool: high-mem/);
    const button = controlsOf(alert).find(({ action_id }) => action_id.startsWith('apply'));
    expect(button.confirm).toBeDefined();
    expect(button.value).toMatch(/^[\da-f-]{36}$/);

    // The guest and the outsider are listed as operators, and are refused all the same.
    expect(textOf(await refused(slack.developer, alert))).toContain(`not an operator for the namespace \`${mode}\``);
    expect(textOf(await refused(slack.guest, alert))).toContain('Guests may not');
    expect(textOf(await refused(slack.outsider, alert))).toContain('outside this organisation');
    expect((await cluster.admin.get(checkout)).metadata.generation).toBe(1);

    await slack.operator.click(alert, 'apply');
    const applied = await reply(alert, /applied a fix/);
    expect(textOf(applied)).toContain(`<@${USERS.operator}>`);
    expect(controlsOf(applied).map(({ action_id }) => action_id)).toEqual(['undo_fix']);
    await reply(alert, /both pods .* are scheduled and ready, on `n1`/);

    expect(poolOf(await cluster.admin.get(checkout))).toBe('high-mem');
    const pods = (await cluster.admin.pods(mode)).filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(pods.map(({ spec }) => spec.nodeName)).toEqual(['n1', 'n1']);
    expect(await events(checkout)).toMatchObject([
      { reason: 'FixApplied', message: expect.stringContaining(USERS.operator) },
    ]);

    await expect.poll(() => textOf(alert)).toMatch(/recovered/i);
    expect(textOf(alert)).toContain(`<@${USERS.operator}> applied`);
    expect(controlsOf(alert).map(({ action_id }) => action_id)).not.toContain('apply_fix');

    const audit = textOf(await after(() => slack.developer.command('audit'), /Newest first/));
    expect(audit.match(/was refused/g)).toHaveLength(3);
    expect(audit).toMatch(/<@U0OPERATOR0> applied a fix for Deployment .*\nThe fix worked/);
    expect(bot.logs().match(/"outcome":"(refused|applied)"/g)).toHaveLength(4);
    expect(await bot.metrics()).toMatch(/why_pending_fixes_total\{cluster="[^"]+",outcome="applied"\} 1/);
    expect(bot.logs()).not.toMatch(/forbidden|"level":"error"/i);
  },
);

test("without Redis too, and a click on a command's answer is noted in the alert's thread", async () => {
  const { slack, addBot, stick, ask, reply, stop } = await startWorkspace(cluster, config);
  onTestFinished(stop);
  await addBot({ redisUrl: undefined });
  const search = await stick('embedded/search');
  const alert = await slack.waitForControl('apply', 'embedded/search');
  const answer = await ask(search);

  await slack.operator.click(answer, 'apply');
  await reply(answer, /scheduled and ready/);
  expect(controlsOf(await reply(alert, /applied a fix/))).toEqual([]);
  await expect.poll(() => textOf(alert)).toContain(`<@${USERS.operator}> applied`);
});
