import { deployment, node, object, ZONE } from '../support/objects.js';

export const PROVISIONER = 'disks.example.test';
export const MISSING_IMAGE = 'registry.example.test/mailer:2.4.1-rc';

const general = { labels: { pool: 'general' } };
const oneGpu = { 'nvidia.com/gpu': '1' };
const small = { cpu: '250m', memory: '256Mi' };

export const INFRASTRUCTURE = [
  node('general-a', { zone: 'zone-a', ...general }),
  node('general-b', { zone: 'zone-b', ...general }),
  node('general-c', { zone: 'zone-c', ...general }),
  node('memory-a', { zone: 'zone-a', cpu: 8, memory: '64Gi', labels: { pool: 'big-mem' } }),
  node('memory-b', { zone: 'zone-b', cpu: 8, memory: '64Gi', labels: { pool: 'big-mem' } }),
  node('gpu-a', {
    zone: 'zone-a',
    cpu: 8,
    labels: { pool: 'gpu' },
    resources: { 'nvidia.com/gpu': 2 },
    taints: ['dedicated=ml:NoSchedule'],
  }),
  object('storage.k8s.io/v1', 'StorageClass', 'fast-ssd', { provisioner: PROVISIONER }),
];

export const HEALTHY = deployment('shop/storefront', { replicas: 2, requests: small, nodeSelector: general.labels });

/** Each has one typo or omission that keeps it from being scheduled. */
export const UNSCHEDULABLE = [
  deployment('shop/checkout', { replicas: 3, requests: small, nodeSelector: { pool: 'bigmem' } }),
  deployment('shop/search', { replicas: 2, requests: { cpu: '500m', memory: '512Gi' } }),
  deployment('ml/trainer', { requests: { cpu: '2', memory: '4Gi', ...oneGpu }, limits: oneGpu }),
];

/** These need a controller or a kubelet to get stuck, so only the live demo has them. */
export const STUCK_LATER = [
  object('v1', 'PersistentVolumeClaim', 'billing/ledger-data', {
    spec: {
      storageClassName: 'fast-sdd',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '10Gi' } },
    },
  }),
  deployment('billing/ledger', {
    requests: small,
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'ledger-data' } }],
  }),
  deployment('billing/mailer', { requests: small, image: MISSING_IMAGE }),
];

/** One replica a zone, for a saved cluster in which a zone is cordoned. */
export const SPREAD = deployment('shop/sessions', {
  replicas: 3,
  requests: small,
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'sessions' } } },
      ],
    },
  },
});
