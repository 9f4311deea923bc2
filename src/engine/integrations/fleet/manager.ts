import { labelOf } from '../../../model/labels.js';
import { plain } from '../../../model/text.js';
import type { Recogniser } from '../../facts/management.js';

const effect = plain('Rancher Fleet will revert a patch at its next deployment, or at once if it corrects drift.');

/** Fleet installs each bundle as a Helm release, and marks its objects as a set. */
export const fleetBundle: Recogniser = async ({ metadata: { annotations } }) => {
  if (!labelOf(annotations, 'objectset.rio.cattle.io/id') || !labelOf(annotations, 'meta.helm.sh/release-name'))
    return undefined;
  return { tool: 'fleet', origin: { sources: [] }, effectOn: () => ({ selfHeals: true, effect }) };
};
