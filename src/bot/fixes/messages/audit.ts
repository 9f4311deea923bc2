import { context, type Message, message, notice, section } from '../../../slack/blocks.js';
import { undoButton } from '../../../slack/diagnosis/applied.js';
import { clip, code, mention, words } from '../../../slack/mrkdwn.js';
import { clockTime } from '../../../slack/phrases.js';
import type { Services } from '../../core/services.js';
import type { AuditRecord } from '../audit.js';
import { MOST_SEARCHED, undoableOffer } from '../audit.js';

const MAX_ENTRY = 600;

function deedOf({ action, outcome }: AuditRecord): string {
  const verb = { apply: 'apply', simulate: 'apply', undo: 'undo', preview: 'propose', propose: 'propose' }[action];
  if (outcome === 'proposed') return 'opened a pull request with';
  if (outcome === 'applied') return 'applied';
  if (outcome === 'undone') return 'undid';
  if (outcome === 'half-done') return `could only partly ${verb}`;
  return outcome === 'refused' ? `was refused when trying to ${verb}` : `failed to ${verb}`;
}

function entry(record: AuditRecord, namesCluster: boolean): string {
  const { at, user, fix, reason, result } = record;
  const cluster = fix && namesCluster ? ` in ${code(fix.cluster)}` : '';
  const what = fix ? `a fix for ${words(fix.subject)}${cluster}: ${words(fix.title)}.` : 'a fix.';
  const lines = [
    `*${clockTime(at)}* ${mention(user)} ${deedOf(record)} ${what}`,
    reason && words(reason),
    result && words(result),
  ];
  return clip(lines.filter(Boolean).join('\n'), MAX_ENTRY);
}

/** Undo is here too, since a private message that held it is gone after a reload. */
export async function auditList(services: Services, records: readonly AuditRecord[]): Promise<Message> {
  if (records.length === 0)
    return notice(
      `No attempt to apply a fix, of the latest ${MOST_SEARCHED}, is in the namespaces that you can see here.`,
    );
  const rowOf = async (record: AuditRecord) => {
    const offer = await undoableOffer(services, record);
    return section(
      entry(record, services.config.clusters.length > 1),
      offer && undoButton(offer.id, offer.subject, offer.title),
    );
  };
  return message('Attempts to apply or undo a fix, newest first.', await Promise.all(records.map(rowOf)), [
    context("Newest first. The bot's log has them all."),
  ]);
}
