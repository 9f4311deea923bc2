import { afterAll, beforeAll, expect, test } from 'vitest';
import { daemonSet, deployment, object, podSpec, statefulSet } from '../support/objects.js';
import { USERS } from '../support/slack/stand-in.js';
import { MISTYPED, poolOf, startWorkspace, useCluster } from './fix-rig.js';

/* Each kind of object that a fix writes, through a click, under the chart's role and admission policy. */

const operators = [{ slackUsers: [USERS.operator], kubernetesGroups: ['why-pending:platform'] }];
const config = { remediation: { operators, patience: '5s', platform: ['volumes'] } };
const cluster = useCluster({ config });

let rig;
const live = (ref) => cluster.admin.get(ref);

beforeAll(async () => {
  rig = await startWorkspace(cluster, config);
  await rig.addBot();
});
afterAll(() => rig?.stop());

async function applyFirstFix(stuck, ending = /scheduled and ready/) {
  const answer = await rig.ask(stuck);
  await rig.slack.operator.click(answer, 'apply');
  await rig.reply(answer, ending);
}

test('a DaemonSet', async () => {
  const stuck = await rig.stick('shop/agent', daemonSet('shop/agent', { requests: { cpu: '500' } }));
  await applyFirstFix(stuck);
  expect((await live(stuck)).spec.template.spec.containers[0].resources.requests.cpu).toBe('500m');
});

test('a StatefulSet, whose stuck pod is replaced', async () => {
  const stuck = await rig.stick('shop/db', statefulSet('shop/db', MISTYPED));
  await applyFirstFix(stuck);
  expect(poolOf(await live(stuck))).toBe('high-mem');
  expect(await cluster.admin.pods('shop', 'app=db')).toMatchObject([{ spec: { nodeName: 'n1' } }]);
});

test('a CronJob', async () => {
  const template = { metadata: { labels: { app: 'report' } }, spec: podSpec({ ...MISTYPED, restartPolicy: 'Never' }) };
  const spec = { schedule: '0 0 1 1 *', jobTemplate: { spec: { template } } };
  const stuck = await cluster.admin.apply(object('batch/v1', 'CronJob', 'shop/report', { spec }));
  const { name, uid } = stuck.metadata;
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'CronJob', name, uid, controller: true }];
  await rig.stick(
    'shop/report',
    object('batch/v1', 'Job', 'shop/report-1', { metadata: { ownerReferences }, spec: { template } }),
  );
  await applyFirstFix(stuck, /applied a fix/);
  expect(poolOf((await live(stuck)).spec.jobTemplate)).toBe('high-mem');
});

test('a Released volume', async () => {
  const shape = { storageClassName: 'manual', accessModes: ['ReadWriteOnce'] };
  const claimRef = { namespace: 'shop', name: 'data', uid: 'an-earlier-claim' };
  const volume = object('v1', 'PersistentVolume', 'kept', {
    spec: { ...shape, capacity: { storage: '1Gi' }, hostPath: { path: '/kept' }, claimRef },
  });
  await cluster.admin.waitFor(await cluster.admin.apply(volume), ({ status }) => status.phase === 'Released');
  const claim = await cluster.admin.apply(
    object('v1', 'PersistentVolumeClaim', 'shop/data', {
      spec: { ...shape, resources: { requests: { storage: '1Gi' } } },
    }),
  );
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  await applyFirstFix(await rig.stick('shop/files', deployment('shop/files', { volumes })));
  expect((await live(claim)).spec.volumeName).toBe('kept');
});
