import { count, kinded, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

/** A StatefulSet labels its pods with its name, a dash and a hash of up to ten characters. */
const LONGEST_STATEFULSET_NAME = 63 - 11;

/** A refusal over a length limit, in terms of what the author wrote. */
export function tooLong(
  { workload }: CauseContext,
  message: string,
): Pick<Finding, 'summary' | 'proposals'> | undefined {
  const [, field, value = '', most] =
    /([\w.[\]]+): Invalid value: "([^"]*)": must be no more than (\d+) (?:characters|bytes)/.exec(message) ?? [];
  if (!field) return undefined;
  if (workload?.kind === 'StatefulSet' && value.startsWith(workload.name)) {
    return {
      summary: say`The name of ${kinded(workload)} is too long: it has ${count(workload.name.length, 'character')}, and at most ${LONGEST_STATEFULSET_NAME} are safe, because its pods carry it with a suffix in a label, which may have ${Number(most)}.`,
      proposals: [advise(say`Create the StatefulSet again under a shorter name; its claims are named after it`)],
    };
  }
  return {
    summary: say`The API server refuses the pod because a value in ${field} is too long: it has ${count(value.length, 'character')}, and ${Number(most)} are allowed.`,
    proposals: [advise(say`Shorten ${value}, or the name that it is made from`)],
  };
}
