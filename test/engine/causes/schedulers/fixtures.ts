import { deployment, minutesAgo, object, withPods } from '../../../support/objects.js';
import { configured } from '../add-ons.js';

/** A kube-scheduler Deployment that serves `name`, with its config and pods. */
export function scheduler(id, name, pods, { config, ...options } = {}) {
  const [namespace, workload] = id.split('/');
  const content = {
    kind: 'KubeSchedulerConfiguration',
    leaderElection: { resourceName: `${workload}-lock`, resourceNamespace: namespace },
    profiles: [{ schedulerName: name }],
    ...config,
  };
  const command = ['kube-scheduler', '--config', '/config/config.yaml'];
  const { configMap, shape } = configured(id, content, 'example.test/kube-scheduler:v1.34.3', command);
  return [configMap, withPods(deployment(id, { ...shape, replicas: pods.length, ...options }), pods)];
}

export function lease(id, minutes, holderIdentity = 'someone_1234') {
  const spec = { holderIdentity, leaseDurationSeconds: 15, renewTime: minutesAgo(minutes) };
  return object('coordination.k8s.io/v1', 'Lease', id, { spec });
}

/** A lookup whose RBAC refuses only these resources. */
export const refusing = (...resources) => ({
  lookup: {
    allows: async ({ resource, subresource }) => ({
      status: 'found',
      value: !resources.includes(subresource ?? resource),
    }),
  },
});
