import { NONE } from '../../model/intern.js';
import type { Blocker } from './blocker.js';
import type { Filter } from './filter.js';

export const nodeName: Filter = ({ pod }) => {
  const wanted = pod.spec.nodeName;
  if (!wanted) return undefined;
  const elsewhere: Blocker[] = [{ plugin: 'NodeName', reason: 'other-node', wanted }];
  return (node) => (node.name === wanted ? NONE : elsewhere);
};
