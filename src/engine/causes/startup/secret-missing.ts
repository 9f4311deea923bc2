import type { CauseDefinition } from '../cause.js';
import { findMissing } from './missing-object.js';

export const secretMissing: CauseDefinition = {
  code: 'secret-missing',
  meaning: "A volume or a container's environment refers to a Secret that is not in the pod's namespace.",
  cure: 'Create it, mend the ExternalSecret, Certificate or SealedSecret that should, or point the reference at the Secret that was meant. Similar names are given only to an identity that may list Secrets.',
  stages: ['starting', 'unhealthy'],
  find: (context) => findMissing(context, 'Secret'),
};
