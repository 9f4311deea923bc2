import { minutesAgo, node } from '../../support/objects.js';

/** A node that joined that many minutes ago. */
export const joined = (name, minutes, options?) =>
  node(name, { metadata: { creationTimestamp: minutesAgo(minutes) }, ...options });

/** One whose network plugin has not started since. */
export function unready(name, minutes, options?) {
  const made = joined(name, minutes, { ...options, taints: ['node.kubernetes.io/not-ready:NoSchedule'] });
  const message = 'container runtime network not ready: cni plugin not initialized';
  made.status.conditions = [{ type: 'Ready', status: 'False', message, lastTransitionTime: minutesAgo(minutes) }];
  return made;
}
