import { isUntouched, sandboxFailures, statesOf, volumeFailures } from '../../facts/kubelet.js';
import type { CauseContext } from '../../pipeline/context.js';

/** Attaching a cloud disk can take a few minutes. */
export const USUAL_START = 5 * 60_000;

/** Whether the kubelet reports neither a failure nor an init container at work. */
export function isQuiet(context: CauseContext): boolean {
  const calm = statesOf(context.pod).every((state) => {
    const { running, terminated } = state.status.state ?? {};
    if (state.role === 'init container') return isUntouched(state) || terminated?.exitCode === 0;
    return isUntouched(state) || (running && (state.role === 'container' || state.status.started));
  });
  return calm && volumeFailures(context).length === 0 && sandboxFailures(context).length === 0;
}
