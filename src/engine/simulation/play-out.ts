import type { Sources } from '../pipeline/context.js';
import type { ControllerRun } from './rollout.js';
import type { Sandbox } from './sandbox.js';

interface Turn {
  readonly run: Pick<ControllerRun, 'step'>;
  /** The round in which it is next asked, and how long it waits after that if it still cannot move. */
  due: number;
  delay: number;
}

/**
 * Lets the controllers take turns until none can move, or until the sandbox's limit. One that is blocked backs off, as
 * a pod does in the scheduler's queue. `afterStep` may add to `runs`.
 */
export async function playOut(
  runs: readonly Pick<ControllerRun, 'step'>[],
  sandbox: Sandbox,
  afterStep: NonNullable<Sources['giveWay']>,
): Promise<void> {
  const { ordering } = sandbox.options;
  const turns: Turn[] = [];
  for (let round = 0, asksAll = true; !sandbox.isExhausted; round++) {
    for (const run of ordering.arrange(runs.slice(turns.length))) turns.push({ run, due: 0, delay: 1 });
    let hasMoved = false;
    for (const turn of turns) {
      if (!asksAll && turn.due > round) continue;
      let steps = 0;
      for (const most = ordering.stride(); steps < most && !sandbox.isExhausted && turn.run.step(); steps++) {
        const pause = afterStep();
        if (pause) await pause;
      }
      turn.delay = steps > 0 ? 1 : turn.delay * 2;
      turn.due = round + (steps > 0 ? 1 : turn.delay / 2);
      hasMoved ||= steps > 0;
    }
    if (asksAll && !hasMoved) return;
    asksAll = !hasMoved;
  }
}
