import type { CauseDefinition } from '../cause.js';
import { findMissingNamed, PRIORITY_CLASS } from './named-object.js';

export const priorityClassMissing: CauseDefinition = {
  code: 'priority-class-missing',
  meaning: 'The template names a PriorityClass that the cluster does not have.',
  cure: 'Create it, correct the name, or do without.',
  stages: ['not-created'],
  find: (context) => findMissingNamed(context, PRIORITY_CLASS),
};
