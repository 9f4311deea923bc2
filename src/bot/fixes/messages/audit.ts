import { context, type Message, message, notice, section } from '../../../slack/blocks.js';
import { clip, code, mention, words } from '../../../slack/mrkdwn.js';
import type { AuditRecord } from '../audit.js';
import { MOST_SEARCHED } from '../audit.js';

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
  const time = `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const cluster = fix && namesCluster ? ` in ${code(fix.cluster)}` : '';
  const what = fix ? `a fix for ${words(fix.subject)}${cluster}: ${words(fix.title)}.` : 'a fix.';
  const lines = [
    `*${time}* ${mention(user)} ${deedOf(record)} ${what}`,
    reason && words(reason),
    result && words(result),
  ];
  return clip(lines.filter(Boolean).join('\n'), MAX_ENTRY);
}

export function auditList(records: readonly AuditRecord[], namesCluster: boolean): Message {
  if (records.length === 0)
    return notice(
      `No attempt to apply a fix, of the latest ${MOST_SEARCHED}, is in the namespaces that you can see here.`,
    );
  return message(
    'Attempts to apply or undo a fix, newest first.',
    records.map((record) => section(entry(record, namesCluster))),
    [context("Newest first. The bot's log has them all.")],
  );
}
