import type { SnoozeLength } from '../bot/alerts/threads.js';
import type { Target } from '../engine/index.js';
import { actions, type Block, button, type Control, plainText } from './blocks.js';

export const ACTIONS = {
  recheck: 'recheck',
  allNodes: 'all_nodes',
  pick: 'pick',
  claim: 'claim',
  snooze: 'snooze',
  unsnooze: 'unsnooze',
} as const;

/** What a read-only button is about. It holds the names, not a record's id, and so outlasts a loss of the records. */
export interface Subject {
  readonly cluster: string;
  readonly target?: Target;
  /** On an alert: the id of its thread's record. */
  readonly thread?: string;
}

const SNOOZES: Record<SnoozeLength, string> = { '1h': 'For 1 hour', '8h': 'For 8 hours', resolved: 'Until resolved' };

function subjectButton(label: string, actionId: string, { cluster, target, thread }: Subject) {
  const names = target && { kind: target.kind, namespace: target.namespace, name: target.name };
  return button(label, actionId, JSON.stringify({ cluster, target: names, thread }));
}

export const recheckButton = (subject: Subject) => subjectButton('Re-check', ACTIONS.recheck, subject);

/** An option's value is too short for a thread's id, so that follows this prefix in the id of the menu's block. */
export const THREAD_BLOCK = 'thread:';

const SNOOZE_MENU: Control = {
  type: 'static_select',
  action_id: ACTIONS.snooze,
  placeholder: plainText('Snooze', 150),
  options: Object.entries(SNOOZES).map(([value, label]) => ({ value, text: plainText(label, 75) })),
};

/** Re-check; on an alert also "I'm on it" and Snooze; and All nodes where there are verdicts to show. */
export function controls(subject: Subject, { nodes = false, claimed = false } = {}): Block {
  return actions(
    [
      recheckButton(subject),
      ...(subject.thread && !claimed ? [subjectButton("I'm on it", ACTIONS.claim, subject)] : []),
      ...(subject.thread ? [SNOOZE_MENU] : []),
      ...(nodes && subject.target ? [subjectButton('All nodes', ACTIONS.allNodes, subject)] : []),
    ],
    subject.thread && THREAD_BLOCK + subject.thread,
  );
}
