import type { Investigation } from '../../investigation.js';
import { isUntouched, sandboxFailures, statesOf, volumeFailures } from './kubelet.js';

/** Attaching a cloud disk can take a few minutes. */
export const USUAL_START = 5 * 60_000;

/** Whether the kubelet reports neither a failure nor an init container at work. */
export function isQuiet(investigation: Investigation): boolean {
  const calm = statesOf(investigation.pod).every((state) => {
    const { running, terminated } = state.status.state ?? {};
    if (state.role === 'init container') return isUntouched(state) || terminated?.exitCode === 0;
    return isUntouched(state) || (running && (state.role === 'container' || state.status.started));
  });
  return calm && volumeFailures(investigation).length === 0 && sandboxFailures(investigation).length === 0;
}
