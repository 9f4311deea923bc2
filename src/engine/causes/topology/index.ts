import type { CauseDefinition } from '../cause.js';
import { antiAffinityExhausted } from './anti-affinity-exhausted.js';
import { hostPortTaken } from './host-port-taken.js';
import { podAffinityTargetBlocked } from './pod-affinity-target-blocked.js';
import { podAffinityUnmatched } from './pod-affinity-unmatched.js';
import { repelledByOtherPod } from './repelled-by-other-pod.js';
import { spreadCountsUnusableDomain } from './spread-counts-unusable-domain.js';
import { spreadLabelMissing } from './spread-label-missing.js';
import { spreadSkew } from './spread-skew.js';
import { spreadTooFewDomains } from './spread-too-few-domains.js';

export const topologyCauses: CauseDefinition[] = [
  spreadLabelMissing,
  spreadCountsUnusableDomain,
  spreadTooFewDomains,
  spreadSkew,
  podAffinityUnmatched,
  podAffinityTargetBlocked,
  antiAffinityExhausted,
  repelledByOtherPod,
  hostPortTaken,
];
