import { kinded, quote, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import type { CauseDefinition } from '../cause.js';
import { whatChanged } from './mended.js';
import { unwrapped } from './refusal.js';

/** A controller's delay doubles up to 1,000 seconds. */
const LONGEST_RETRY = 20 * 60_000;

export const creationRetrying: CauseDefinition = {
  code: 'creation-retrying',
  meaning: 'What made the API server refuse the pod has been mended, and the controller has not tried again yet.',
  cure: 'Wait: its delay grows to about 17 minutes at most. Any change to the workload makes it try at once.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    const change = refusal && (await whatChanged(context, refusal.message));
    if (!refusal || !change) return undefined;
    return {
      waiting: 'starting',
      deadline: (context.events.find(({ warning }) => warning)?.lastAt ?? context.now) + LONGEST_RETRY,
      summary: say`The pod was refused earlier, but ${change}. The controller will try again.`,
      chain: [
        say`The last attempt of ${kinded(refusal.creator)} failed with ${quote(unwrapped(refusal.message))}.`,
        say`That no longer holds: ${change}.`,
      ],
    };
  },
};
