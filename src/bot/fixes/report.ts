import { ApiError } from '../../cluster/api/error.js';
import type { Message } from '../../slack/blocks.js';
import { noteFix, readThread, threadAt } from '../alerts/threads.js';
import type { WorkerServices } from '../core/services.js';
import { audit } from './audit.js';
import { operatorOf } from './context.js';
import { leaveEvents } from './event.js';
import type { Run } from './journal.js';
import { elsewhereMessage, withoutButtons, writtenMessage } from './messages/reports.js';
import { Refusal } from './operator.js';
import { once, report } from './reporter.js';
import { postOnce, replaceClicked } from './tell.js';

async function inSlack(services: WorkerServices, run: Run): Promise<void> {
  const { person, place, offer, action } = run.request;
  const own = await threadAt(services, place.channel, place.threadTs ?? place.ts);
  const thread = own ?? (run.thread ? await readThread(services, run.thread) : undefined);
  if (place.private) {
    // Slack does not send such a message back, so the report takes its place whole.
    await once(services, run, 'written', () => replaceClicked(services, place, writtenMessage(run)));
  } else {
    await report(services, run, 'written', writtenMessage(run));
    // An alert's first message is rendered afresh by its own job.
    const clicked = own?.message?.ts === place.ts ? undefined : (place.message as Message | undefined);
    if (clicked)
      await once(services, run, 'buttons', () => replaceClicked(services, place, withoutButtons(clicked, run)));
  }
  if (!thread?.message) return;
  const { channel, ts } = thread.message;
  const sameReaders = own !== undefined && !place.private;
  const withTitle = sameReaders || offer.namespaces.every((name) => name === null || thread.namespaces.includes(name));
  const note = {
    by: person.id,
    title: `${withTitle ? offer.title : 'A change in another namespace'}${run.state === 'half-done' ? ' (half done)' : ''}`,
    undone: action === 'undo',
  };
  await once(services, run, 'noted', () => noteFix(services, thread.id, note));
  if (sameReaders) return;
  await once(services, run, 'alert', (marks) =>
    postOnce(services, channel, ts, elsewhereMessage(run, withTitle), marks),
  );
}

/** Says everywhere what was written: in the audit records, on the objects, and in Slack. Each happens once. */
export async function announce(services: WorkerServices, run: Run): Promise<void> {
  if (run.reports.announced === 'made') return;
  const { request, state, problem } = run;
  const done = request.action === 'undo' ? 'undone' : 'applied';
  await audit(services, request, state === 'half-done' ? state : done, problem);
  await once(services, run, 'events', () =>
    leaveEvents(run, operatorOf(services, request)).catch((error: unknown) => {
      if (!(error instanceof ApiError || error instanceof Refusal)) throw error;
      services.log.warn({ err: error, request: request.id }, 'The Event for a fix could not be created.');
    }),
  );
  await once(services, run, 'announced', () => inSlack(services, run));
}
