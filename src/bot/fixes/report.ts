import { ApiError } from '../../cluster/api/error.js';
import type { Message } from '../../slack/blocks.js';
import { recheckButton } from '../../slack/controls.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import type { MessageRef } from '../../slack/sender.js';
import { sharingOf } from '../core/audience.js';
import { workloadOf } from '../core/diagnose.js';
import { type PostIntent, postOnce } from '../core/post-once.js';
import { Refusal } from '../core/refusal.js';
import { replyPrivately } from '../core/reply.js';
import type { Services, WorkerServices } from '../core/services.js';
import { audit } from './audit.js';
import { leaveEvents } from './event.js';
import type { Run } from './journal.js';
import { readRun } from './journal.js';
import { elsewhereMessage, refusalMessage, withoutButtons, writtenMessage } from './messages/reports.js';
import { Operator } from './operator.js';
import { type FixRequest, type Place, replyTargetOf } from './request.js';

/** Something to say once about a run. The journal keeps its name. */
export interface RunReport {
  readonly name: string;
  /** Resolves to the message, if it posted one that can be edited. */
  send(intent: PostIntent): Promise<MessageRef | undefined>;
}

/** Notes the intent, sends the report, and notes that it is made. What Slack will never take is given up. */
export async function reportOnce(
  { log }: Services,
  record: Pick<Run, 'request' | 'reports'>,
  save: (changes: Pick<Run, 'reports'>) => Promise<void>,
  { name, send }: RunReport,
): Promise<void> {
  if (record.reports[name] === 'made') return;
  const { id, issuedAt } = record.request;
  const intent = { marker: `fix/${id}/${name}`, since: issuedAt, inDoubt: record.reports[name] === 'begun' };
  const note = (state: 'begun' | 'made') => save({ reports: { ...record.reports, [name]: state } });
  await note('begun');
  await send(intent).catch((error: unknown) => {
    if (!(error instanceof SlackFailure) || error.passing) throw error;
    log.warn({ err: error, request: id, report: name }, 'A report on a fix could not be sent.');
  });
  await note('made');
}

/** In the thread of the clicked message; where that cannot be, as publicly as that message was. */
export function threadReport(services: Services, request: FixRequest, name: string, message: Message): RunReport {
  const { channel, ts, threadTs = ts, responseUrl } = request.place;
  async function send(intent: PostIntent) {
    if (request.place.private || (await sharingOf(services, channel)) === 'refused') {
      return void (await replyPrivately(services, replyTargetOf(request), message));
    }
    return postOnce(services, channel, message, { ...intent, priority: 'person', threadTs }).catch(
      async (error: unknown) => {
        if (!failedWith(error, 'not-in-channel', 'parent-gone', 'rejected')) throw error;
        const privately = () => replyPrivately(services, replyTargetOf(request), message);
        return void (await services.slack.respond(responseUrl, message, { inChannel: true }).catch(privately));
      },
    );
  }
  return { name, send };
}

/** An answer that went through a response URL can be edited only through one. */
async function replaceClicked({ slack }: Services, place: Place, message: Message): Promise<void> {
  await slack.update(place, message, { priority: 'person' }).catch((error: unknown) => {
    if (!(error instanceof SlackFailure) || error.passing) throw error;
    return slack.respond(place.responseUrl, message, { replace: true, inChannel: true });
  });
}

/** Has the workload's alert and the typed answers about it show the fix's present state. */
export async function showEverywhere(
  services: WorkerServices,
  { request: { offer, place }, thread }: Run,
): Promise<void> {
  const { features } = services;
  const workload = await workloadOf(services, offer.subject);
  const own = await features.threadAt(services, place.channel, place.threadTs ?? place.ts);
  const present = await features.findThread(services, workload);
  for (const id of new Set([own?.id, thread, present?.id])) if (id) await features.noteFix(services, id, workload);
  await features.refreshAnswers(services, workload);
}

/** All that says what a run wrote: in the audit records, on the objects, at the click, and in the workload's alert. */
export async function announcementsOf(services: WorkerServices, run: Run): Promise<RunReport[]> {
  const { features, log } = services;
  const { request, state, problem } = run;
  const { id, person, place, offer, action } = request;
  const reports: RunReport[] = [];
  const add = (name: string, act: (intent: PostIntent) => Promise<unknown>) =>
    reports.push({ name, send: async (intent) => void (await act(intent)) });

  await audit(services, request, state === 'half-done' ? state : action === 'undo' ? 'undone' : 'applied', problem);
  add('events', () =>
    leaveEvents(run, new Operator(services, person)).catch((error: unknown) => {
      if (!(error instanceof ApiError || error instanceof Refusal)) throw error;
      log.warn({ err: error, request: id }, 'The Event for a fix could not be created.');
    }),
  );

  const own = await features.threadAt(services, place.channel, place.threadTs ?? place.ts);
  // Slack does not send a private message back, so the report takes its place whole.
  if (place.private)
    add('written', () => replyPrivately(services, replyTargetOf(request), writtenMessage(run), { replace: true }));
  else reports.push(threadReport(services, request, 'written', writtenMessage(run)));
  // An alert's first message is rendered afresh by its own job.
  const clicked = own?.message?.ts === place.ts ? undefined : (place.message as Message | undefined);
  if (clicked) add('buttons', () => replaceClicked(services, place, withoutButtons(clicked, run)));

  const applied = action === 'undo' ? await readRun(services, { offer: offer.id, action: 'apply' }) : undefined;
  const { reply } = applied ?? {};
  if (applied && reply)
    add('undone', () => services.slack.update(reply, writtenMessage(applied, run), { priority: 'person' }));
  add('noted', () => showEverywhere(services, run));

  const thread = run.thread ? await features.readThread(services, run.thread) : undefined;
  if (!thread?.message || (thread.id === own?.id && !place.private)) return reports;
  const { channel, ts: threadTs } = thread.message;
  const note = elsewhereMessage(
    run,
    offer.namespaces.every((name) => name === null || thread.namespaces.includes(name)),
  );
  add('alert', (intent) => postOnce(services, channel, note, { ...intent, priority: 'person', threadTs }));
  return reports;
}

/** Ends a request that changed nothing: it is audited, and the person is told why and offered a fresh diagnosis. */
export async function turnDown(services: Services, request: FixRequest, outcome: 'refused' | 'failed', reason: string) {
  const { action, offer } = request;
  const recheck = recheckButton({ cluster: offer.cluster, target: offer.subject });
  try {
    await audit(services, request, outcome, reason);
  } finally {
    await replyPrivately(services, replyTargetOf(request), refusalMessage(action, reason, recheck));
  }
}
