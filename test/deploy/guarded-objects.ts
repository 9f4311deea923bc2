import { daemonSet, deployment, node, object, podSpec, statefulSet } from '../support/objects.js';

const shape = {
  nodeSelector: { pool: 'a' },
  container: {
    env: [
      { name: 'PLAIN', value: 'x' },
      { name: 'REF', valueFrom: { secretKeyRef: { name: 'one', key: 'k' } } },
    ],
    envFrom: [{ configMapRef: { name: 'one' } }],
  },
  initContainers: [{ name: 'init', image: 'example.test/init:1' }],
  volumes: [
    { name: 'a', configMap: { name: 'one' } },
    { name: 'b', persistentVolumeClaim: { claimName: 'one' } },
    { name: 'c', projected: { sources: [{ secret: { name: 'one' } }] } },
    { name: 'd', hostPath: { path: '/var/log' } },
  ],
};
export const claim = (name, spec = {}) =>
  object('v1', 'PersistentVolumeClaim', `shop/${name}`, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });
const volume = (name, phase) =>
  object('v1', 'PersistentVolume', name, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      hostPath: { path: '/data' },
      claimRef: { namespace: 'shop', name },
    },
    status: { phase },
  });
export const owned = {
  ownerReferences: [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: 'x', controller: true }],
};
const pod = (name, more = {}) =>
  object('v1', 'Pod', `shop/${name}`, { spec: podSpec({ requests: { cpu: '2' } }), ...more });

/** What the operator tries to change. */
export const OBJECTS = {
  api: deployment('shop/api', { replicas: 3, ...shape }),
  off: deployment('shop/off', { replicas: 0 }),
  ledger: deployment('bank/ledger'),
  db: statefulSet('shop/db', shape),
  agent: daemonSet('shop/agent', shape),
  cron: object('batch/v1', 'CronJob', 'shop/nightly', {
    spec: { schedule: '0 0 * * *', jobTemplate: { spec: { template: { spec: podSpec({ restartPolicy: 'Never' }) } } } },
  }),
  node: node('n1', { cordoned: true }),
  quota: object('v1', 'ResourceQuota', 'bank/quota', { spec: { hard: { services: '1' } } }),
  bare: pod('bare'),
  stuck: pod('stuck', { metadata: owned }),
  serving: pod('serving', { metadata: owned, status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
  unbound: claim('unbound'),
  bound: { ...claim('bound', { volumeName: 'taken' }), status: { phase: 'Bound' } },
  released: volume('released', 'Released'),
  taken: volume('taken', 'Bound'),
};
