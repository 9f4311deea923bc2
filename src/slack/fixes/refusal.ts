import type { AuditRecord } from '../../remediation/audit.js';
import type { Place } from '../../remediation/request.js';
import { actions, type Block, button, type Control, type Message, message, section } from '../blocks.js';
import { ACTIONS } from '../controls.js';
import { words } from '../mrkdwn.js';

/** For the person who clicked, alone. */
export function refusalMessage(action: AuditRecord['action'], reason: string, recheck?: Control): Message {
  const sentence = `Nothing was ${action === 'undo' ? 'undone' : 'changed'}. ${reason}`;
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
