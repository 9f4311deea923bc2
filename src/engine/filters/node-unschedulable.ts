import { NONE } from '../../model/intern.js';
import { CORDON_TAINT, untolerated } from '../../model/taints.js';
import type { Blocker } from './blocker.js';
import type { Filter } from './filter.js';

const CORDONED: readonly Blocker[] = [{ plugin: 'NodeUnschedulable', reason: 'cordoned' }];

export const nodeUnschedulable: Filter = ({ pod }) => {
  if (untolerated([CORDON_TAINT], pod.spec.tolerations).length === 0) return undefined;
  return (node) => (node.cordoned ? CORDONED : NONE);
};
