import { afterAll, beforeAll, expect, test } from 'vitest';
import { deployment, object, statefulSet } from '../support/objects.js';
import { controlsOf, textOf, USERS } from '../support/slack/stand-in.js';
import { MISTYPED, poolOf, startWorkspace, useCluster } from './fix-rig.js';
import { startWriteTap } from './write-tap.js';

const provisioner = 'disk.csi.example.test';
const config = {
  remediation: { operators: [{ slackUsers: [USERS.operator], kubernetesGroups: ['why-pending:platform'] }] },
};
const cluster = useCluster({ config }, { provisioner });

let rig;
let replica;
const taps = [];

async function addReplica() {
  const tap = await startWriteTap(cluster.plane);
  taps.push(tap);
  return {
    tap,
    bot: await rig.addBot({ kubeconfig: cluster.plane.kubeconfigFor({ token: cluster.token, url: tap.url }) }),
  };
}

const landed = (pattern) => taps.flatMap((tap) => tap.landed).filter(({ write }) => pattern.test(write));

/** Takes each fix to the step at which its `stop` holds it, starts a second replica, and kills the first. */
async function crash(cases) {
  const fixes = await Promise.all(
    cases.map(async ({ workload, stop }) => {
      const stuck = await rig.stick(`shop/${workload.metadata.name}`, workload);
      return { stuck, answer: await rig.ask(stuck), stop };
    }),
  );
  for (const { answer, stop } of fixes)
    await Promise.all([stop(replica.tap), rig.slack.operator.click(answer, 'apply')]);
  const doomed = replica;
  replica = await addReplica();
  await doomed.bot.kill();
  for (const { stuck, answer } of fixes) {
    await rig.reply(answer, /scheduled and ready/);
    expect(rig.replies(answer, /applied a fix/), stuck.metadata.name).toHaveLength(1);
    expect(controlsOf(answer).map(({ action_id }) => action_id)).not.toContain('apply_fix');
  }
  return fixes.map(({ stuck }) => stuck);
}

async function expectPatchedOnce(workload) {
  const live = await cluster.admin.get(workload);
  expect([poolOf(live), live.metadata.generation]).toEqual(['high-mem', 2]);
  expect(landed(new RegExp(`^PATCH .*/${workload.metadata.name}$`))).toHaveLength(1);
  expect(await rig.events(workload)).toHaveLength(1);
}

beforeAll(async () => {
  rig = await startWorkspace(cluster, config);
  replica = await addReplica();
});

afterAll(async () => {
  await rig?.stop();
  for (const tap of taps) tap.close();
});

test('killed in the dry run, before the patch, after it, or after the report: each fix lands once', async () => {
  const afterReport = () =>
    rig.slack.faults.pause('chat.postMessage', { landed: true, when: ({ text }) => /applied a fix/.test(text) })
      .reached;
  const workloads = await crash([
    { workload: deployment('shop/rehearsed', MISTYPED), stop: (tap) => tap.stopAt(/^dry PATCH .*rehearsed$/, 'after') },
    { workload: deployment('shop/unsent', MISTYPED), stop: (tap) => tap.stopAt(/^PATCH .*unsent$/, 'before') },
    { workload: deployment('shop/patched', MISTYPED), stop: (tap) => tap.stopAt(/^PATCH .*patched$/, 'after') },
    { workload: deployment('shop/reported', MISTYPED), stop: afterReport },
  ]);
  for (const workload of workloads) await expectPatchedOnce(workload);
});

test('killed between the steps of a fix, or after its Event: the other replica finishes it', async () => {
  const claim = object('v1', 'PersistentVolumeClaim', 'shop/data', {
    spec: { storageClassName: 'standrad', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await cluster.admin.apply(
    object('storage.k8s.io/v1', 'StorageClass', 'standard', { provisioner }),
    object('storage.k8s.io/v1', 'CSIDriver', provisioner, { spec: {} }),
    claim,
  );
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const [kept, deleted, , noted] = await crash([
    { workload: statefulSet('shop/kept', MISTYPED), stop: (tap) => tap.stopAt(/^DELETE .*kept-0$/, 'before') },
    { workload: statefulSet('shop/deleted', MISTYPED), stop: (tap) => tap.stopAt(/^DELETE .*deleted-0$/, 'after') },
    {
      workload: deployment('shop/files', { volumes }),
      stop: (tap) => tap.stopAt(/^POST .*persistentvolumeclaims$/, 'before'),
    },
    { workload: deployment('shop/noted', MISTYPED), stop: (tap) => tap.stopAt(/^POST .*events$/, 'after') },
  ]);
  for (const workload of [kept, deleted, noted]) await expectPatchedOnce(workload);
  expect(
    landed(/^DELETE/)
      .map(({ write }) => write.split('/').at(-1))
      .sort(),
  ).toEqual(['data', 'deleted-0', 'kept-0']);
  expect(await cluster.admin.get(claim)).toMatchObject({
    spec: { storageClassName: 'standard' },
    status: { phase: 'Bound' },
  });
});

test('a fix whose second step is refused is reported as half done, and its first can be undone', async () => {
  const stuck = await rig.stick('shop/half', statefulSet('shop/half', MISTYPED));
  const answer = await rig.ask(stuck);
  await Promise.all([replica.tap.stopAt(/^DELETE/, 'forbid'), rig.slack.operator.click(answer, 'apply')]);
  const report = await rig.reply(answer, /half done/);
  expect(textOf(report)).toMatch(/Done: patch StatefulSet `half`.\nNot done: delete Pod `half-0`.\nKubernetes refused/);
  await rig.slack.operator.click(report, 'undo');
  await rig.reply(answer, /undid the fix/);
  expect(poolOf(await cluster.admin.get(stuck))).toBe('highmem');
});

test('a fix that lands as Redis is lost is in the log', async () => {
  const stuck = await rig.stick('shop/unrecorded');
  const answer = await rig.ask(stuck);
  await Promise.all([replica.tap.stopAt(/^PATCH .*unrecorded$/, 'after'), rig.slack.operator.click(answer, 'apply')]);
  await cluster.redis.flush();
  await replica.bot.kill();
  expect(poolOf(await cluster.admin.get(stuck))).toBe('high-mem');
  const lines = replica.bot.logs().split('\n');
  expect(lines.filter((line) => line.includes('shop/unrecorded')).map((line) => JSON.parse(line).audit)).toContainEqual(
    expect.objectContaining({ user: USERS.operator, verb: 'patch', stage: 'about to be written' }),
  );
});

test('every write was made as the operator who clicked', () => {
  const writes = landed(/\/namespaces\//);
  expect(writes.length).toBeGreaterThan(0);
  for (const { headers } of writes) {
    expect(headers).toMatchObject({
      'impersonate-user': 'why-pending:operator',
      'impersonate-group': 'why-pending:platform',
      'impersonate-extra-slack-user': USERS.operator,
    });
  }
});
