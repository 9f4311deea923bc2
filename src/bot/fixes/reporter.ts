import type { Message } from '../../slack/blocks.js';
import { SlackFailure } from '../../slack/failure.js';
import type { WorkerServices } from '../core/services.js';
import type { Run } from './journal.js';
import { storesOf } from './stores.js';
import { type Once, reply } from './tell.js';

/** Notes the intent in the journal, acts, and notes that it is done. What Slack will never take is given up. */
export async function once(services: WorkerServices, run: Run, name: string, act: (once: Once) => Promise<unknown>) {
  if (run.reports[name] === 'made') return;
  const { journal } = storesOf(services);
  const { id, issuedAt } = run.request;
  const doubtSince = run.reports[name] === 'begun' ? issuedAt : undefined;
  run.reports[name] = 'begun';
  await journal.save(run);
  await act({ marker: `fix/${id}/${name}`, doubtSince }).catch((error: unknown) => {
    if (!(error instanceof SlackFailure) || error.passing) throw error;
    services.log.warn({ err: error, request: id, report: name }, 'A report on a fix could not be sent.');
  });
  run.reports[name] = 'made';
  await journal.save(run);
}

export function report(services: WorkerServices, run: Run, name: string, message: Message): Promise<void> {
  const { person, place } = run.request;
  return once(services, run, name, (marks) => reply(services, person.id, place, message, marks));
}
