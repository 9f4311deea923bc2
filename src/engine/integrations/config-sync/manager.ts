import { labelOf } from '../../../model/labels.js';
import { plain, say } from '../../../model/text.js';
import type { Recogniser } from '../../facts/management.js';

export const configSync: Recogniser = async ({ metadata: { annotations } }) => {
  if (labelOf(annotations, 'configmanagement.gke.io/managed') !== 'enabled') return undefined;
  if (labelOf(annotations, 'client.lifecycle.config.k8s.io/mutation') === 'ignore') return undefined;
  const path = labelOf(annotations, 'configmanagement.gke.io/source-path');
  return {
    tool: 'config-sync',
    origin: { sources: [] },
    place: path ? say`at ${path} in its source` : undefined,
    effectOn: () => ({ selfHeals: true, effect: plain('Config Sync will revert a patch at once.') }),
  };
};
