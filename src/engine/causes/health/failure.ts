import { kinded, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';

export function afterFailure({ workload }: CauseContext): Text {
  return workload
    ? say`The pod has failed and will not run again; replacing it is up to ${kinded(workload)}.`
    : say`The pod has failed and will not run again.`;
}
