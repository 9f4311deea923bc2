import { formatQuantity } from '../../../model/quantity.js';
import type { Claim } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { named, plain, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';

export const sizeWords = (bytes: bigint) => plain(formatQuantity('storage', bytes));

/** What the findings about a claim that cannot be used share; `links` lead on from the claim. */
export function claimFinding(
  { stage }: CauseContext,
  claim: Claim | ObjectRef,
  { links, ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links: Text[] },
): Finding {
  const effect = plain(stage === 'starting' ? 'start' : 'be scheduled');
  return {
    chain: [say`The pod cannot ${effect} until its claim ${named(claim)} is bound to a volume.`, ...links],
    root: refOf(claim),
    ...finding,
  };
}

/** It takes seconds, but the time of the last change to an object is not always on record. */
export const USUAL_BINDING = 15 * 60_000;
