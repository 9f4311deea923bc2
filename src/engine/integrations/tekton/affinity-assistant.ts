import { labelOf } from '../../../model/labels.js';
import type { Pod } from '../../../model/pod.js';
import { say, type Text } from '../../../model/text.js';

/** For a pod that only holds a node for others: what it is, and how to do without it. */
export function affinityAssistant({ labels }: Pod): { role: Text; lastingCure: Text } | undefined {
  if (labelOf(labels, 'app.kubernetes.io/component') !== 'affinity-assistant') return undefined;
  return {
    role: say`Tekton's affinity assistant`,
    lastingCure: say`To keep it from recurring, give the workspace storage that every node can mount, and set ${'coschedule: disabled'} in Tekton's feature flags`,
  };
}
