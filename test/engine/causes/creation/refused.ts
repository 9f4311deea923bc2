import { explain } from '../../../support/explain.js';
import { deployment, event, node, object, revision } from '../../../support/objects.js';

export const quota = (hard, used, spec = {}) =>
  object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard, ...spec }, status: { hard, used } });

/** Diagnoses a Deployment whose ReplicaSet has no pod, and was last told `message`; the rest shapes the template. */
export function explainRefused({ message, objects = [], options, replicas = 1, ...template }) {
  const parent = deployment('shop/api', { replicas, ...template });
  const status = { conditions: [{ type: 'ReplicaFailure', status: 'True' }] };
  const [replicaSet] = revision(parent, 1, [], { replicas, status });
  const said = message
    ? [event(replicaSet, 'FailedCreate', `Error creating: ${message}`, { source: 'replicaset-controller' })]
    : [];
  return explain('shop/deployment/api', [node('n1', { cpu: 16 }), parent, replicaSet, said, objects], options);
}
