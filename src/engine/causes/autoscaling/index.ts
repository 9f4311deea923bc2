import type { CauseDefinition } from '../cause.js';
import { autoscalerAtMaximum } from './autoscaler-at-maximum.js';
import { autoscalerFailing } from './autoscaler-failing.js';
import { autoscalerNoGroup } from './autoscaler-no-group.js';
import { autoscalerScalingUp } from './autoscaler-scaling-up.js';
import { karpenterAddingNode } from './karpenter-adding-node.js';
import { karpenterLaunchFailing } from './karpenter-launch-failing.js';
import { karpenterNoPool } from './karpenter-no-pool.js';
import { karpenterPhantomDomains } from './karpenter-phantom-domains.js';

export const autoscalingCauses: CauseDefinition[] = [
  karpenterPhantomDomains,
  karpenterAddingNode,
  autoscalerScalingUp,
  karpenterLaunchFailing,
  karpenterNoPool,
  autoscalerFailing,
  autoscalerAtMaximum,
  autoscalerNoGroup,
];
