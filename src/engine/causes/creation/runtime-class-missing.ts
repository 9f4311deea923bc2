import type { CauseDefinition } from '../cause.js';
import { findMissingNamed, RUNTIME_CLASS } from './named-object.js';

export const runtimeClassMissing: CauseDefinition = {
  code: 'runtime-class-missing',
  meaning: 'The template names a RuntimeClass that the cluster does not have.',
  cure: 'Create it, or correct the name. Dropping it is never offered, since it may be what isolates the pod.',
  stages: ['not-created'],
  find: (context) => findMissingNamed(context, RUNTIME_CLASS),
};
