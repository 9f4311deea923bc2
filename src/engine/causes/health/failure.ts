import type { Investigation } from '../../investigation.js';
import { kinded, say, type Text } from '../../text.js';

export function afterFailure({ workload }: Investigation): Text {
  return workload
    ? say`The pod has failed and will not run again; replacing it is up to ${kinded(workload)}.`
    : say`The pod has failed and will not run again.`;
}
