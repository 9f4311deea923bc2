import { NONE } from '../../model/intern.js';
import type { Taint } from '../../model/raw.js';
import { untolerated } from '../../model/taints.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import type { Filter } from './filter.js';

export const taintToleration: Filter = ({ pod }) => {
  const judge = memoize((all: readonly Taint[]): readonly Blocker[] => {
    const taints = untolerated(all, pod.spec.tolerations);
    return taints.length > 0 ? [{ plugin: 'TaintToleration', reason: 'untolerated', taints }] : NONE;
  });
  return (node) => (node.taints.length > 0 ? judge(node.taints) : NONE);
};
