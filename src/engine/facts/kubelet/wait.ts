import type { CauseContext } from '../../pipeline/context.js';
import type { Waiting } from '../../pipeline/diagnosis.js';
import type { Finding } from '../../pipeline/finding.js';

/** For a finding that words its own lateness: it waits until the deadline, and not at all after it. */
export function waitUntil(
  { now }: CauseContext,
  waiting: Waiting,
  deadline: number,
): Pick<Finding, 'waiting' | 'deadline'> {
  return now > deadline ? {} : { waiting, deadline };
}
