import { defineJob } from '../core/job.js';
import { verified } from './context.js';
import { inverseOf } from './dry-run.js';
import { Refusal } from './operator.js';
import { begin } from './run.js';
import { REQUEST_JOBS } from './specs.js';
import { storesOf } from './stores.js';

export const undoFix = defineJob({
  ...REQUEST_JOBS.undo,
  async run(payload, services, attempt) {
    const request = verified(services, 'undo', payload);
    await begin(services, request, attempt, async () => {
      const applied = await storesOf(services).journal.read({ offer: request.offer.id, action: 'apply' });
      if (!applied) throw new Refusal('What this fix changed is no longer on record.');
      if (applied.state === 'writing') throw new Refusal('The fix is still being applied.');
      const steps = applied.reversible ? inverseOf(applied.steps.slice(0, applied.done)) : [];
      if (steps.length === 0) throw new Refusal('This fix cannot be undone.');
      return { steps, diff: '', reversible: false };
    });
  },
});
