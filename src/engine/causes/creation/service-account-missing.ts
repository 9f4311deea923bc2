import type { CauseDefinition } from '../cause.js';
import { findMissingNamed, SERVICE_ACCOUNT } from './named-object.js';

export const serviceAccountMissing: CauseDefinition = {
  code: 'service-account-missing',
  meaning: 'The template names a ServiceAccount that is not in its namespace.',
  cure: 'Create it with the rights that the application needs, or correct the name.',
  stages: ['not-created'],
  find: (context) => findMissingNamed(context, SERVICE_ACCOUNT),
};
