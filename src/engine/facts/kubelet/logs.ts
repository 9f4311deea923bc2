import { found } from '../../../model/lookup.js';
import type { RawPod } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import { quote, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise } from '../../proposals/proposal.js';
import type { ContainerState } from './containers.js';
import { containerWords } from './words.js';

const LOG_LINES = 5;

/** `previous` is for a container that has been restarted: the run that failed is the one before. */
export function readLog({ metadata }: RawPod, state: ContainerState, previous = false): Proposal {
  const command = `kubectl logs -n ${metadata.namespace} ${metadata.name} -c ${state.container.name}`;
  return advise(say`Read the log of ${containerWords(state)}: ${previous ? `${command} --previous` : command}`);
}

export async function logEvidence({ options, lookup, pod }: CauseContext, container: string): Promise<Text[]> {
  const lines = options.logs ? found(await lookup.logTail(refOf(pod), container)) : undefined;
  return (lines ?? [])
    .filter((line) => line.trim())
    .slice(-LOG_LINES)
    .map((line) => say`Log of ${container}: ${quote(line)}`);
}
