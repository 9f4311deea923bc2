import type { CauseDefinition } from '../cause.js';
import { findMissing } from './missing-object.js';

export const configMapMissing: CauseDefinition = {
  code: 'configmap-missing',
  meaning: "A volume or a container's environment refers to a ConfigMap that is not in the pod's namespace.",
  cure: 'Create it, or point the reference at the ConfigMap that was meant. The kubelet tries again by itself.',
  stages: ['starting', 'unhealthy'],
  find: (context) => findMissing(context, 'ConfigMap'),
};
