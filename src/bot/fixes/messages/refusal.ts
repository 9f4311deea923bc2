import { actions, type Block, button, type Control, type Message, message, section } from '../../../slack/blocks.js';
import { ACTIONS } from '../../../slack/controls.js';
import { words } from '../../../slack/mrkdwn.js';
import type { AuditRecord } from '../audit-record.js';
import type { Place } from '../request.js';

export interface Rebuff {
  readonly reason: string;
  /** The job may have been queued all the same. */
  readonly inDoubt?: boolean;
}

export function refusalSentence(action: AuditRecord['action'], { reason, inDoubt }: Rebuff): string {
  if (inDoubt)
    return `${reason} Your click may still go through; if it does, the bot says so here. Clicking again is safe.`;
  return `Nothing was ${action === 'undo' ? 'undone' : 'changed'}. ${reason}`;
}

/** For the person who clicked, alone. */
export function refusalMessage(action: AuditRecord['action'], rebuff: Rebuff, recheck?: Control): Message {
  const sentence = refusalSentence(action, rebuff);
  return message(sentence, [section(words(sentence))], recheck ? [actions([recheck])] : []);
}

/** The clicked message's own Re-check button, which names its subject and so outlasts our records. */
export function recheckIn({ message: clicked }: Place): Control | undefined {
  const controls = ((clicked?.blocks ?? []) as Block[]).flatMap((block) =>
    block.type === 'actions' ? block.elements : [],
  );
  const found = controls.find((control) => control.type === 'button' && control.action_id === ACTIONS.recheck);
  return found?.type === 'button' && found.value ? button('Re-check', ACTIONS.recheck, found.value) : undefined;
}
