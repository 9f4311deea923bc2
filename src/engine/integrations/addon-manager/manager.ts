import { labelOf } from '../../../model/labels.js';
import { plain } from '../../../model/text.js';
import type { Recogniser } from '../../facts/management.js';

const effect = plain("Kubernetes' add-on manager will revert a patch within minutes.");

export const addonManager: Recogniser = async ({ metadata }) => {
  if (labelOf(metadata.labels, 'addonmanager.kubernetes.io/mode') !== 'Reconcile') return undefined;
  return {
    tool: 'addon-manager',
    origin: { sources: [] },
    place: plain("in the add-on's manifest, or through the provider's settings for it"),
    effectOn: () => ({ selfHeals: true, effect }),
  };
};
