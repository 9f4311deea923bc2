import { Text } from '../../../model/text.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise } from '../../proposals/proposal.js';

/** What a message of the kubelet's or the runtime's means, once it has been read against the pod's spec. */
export interface Explanation {
  /** Completes a sentence such as "Container `app` cannot be started: …". */
  readonly why: Text;
  readonly proposals: Proposal[];
}

export function explanation(why: Text, ...cures: (Text | Proposal)[]): Explanation {
  return { why, proposals: cures.map((cure) => (cure instanceof Text ? advise(cure) : cure)) };
}
