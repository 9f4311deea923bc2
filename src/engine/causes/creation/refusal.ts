import { count, kinded, quote, say, type Text } from '../../../model/text.js';
import type { CreationFailure } from '../../facts/creation-failure.js';
import type { Finding } from '../../pipeline/finding.js';

const WRAPPERS =
  /^Error creating( job)?: |^create (Pod|Claim) .*? failed error: |^Failed to create new replica set "[^"]*": |failed to create PVC \S+: |\b[\w.]+ "[^"]*" is (forbidden|invalid): |Internal error occurred: /gi;

export function unwrapped(message: string): string {
  return message.replace(WRAPPERS, '');
}

/** What every refusal shares. `reported` says whether the API server's answer is about this cause. */
export function refused(
  { creator, missing, message }: CreationFailure,
  reported: boolean,
  { links, ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links: Text[] },
): Finding {
  return {
    variant: reported ? undefined : 'unconfirmed',
    chain: [say`${kinded(creator)} lacks ${count(missing, 'pod')}, which the API server will not create.`, ...links],
    evidence: reported ? [say`The API server says ${quote(unwrapped(message))}`] : [],
    ...finding,
  };
}
