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

/** What a read-only button is about. It holds the names, not a record's id, and so still works after the records are lost. */
export interface ButtonSubject {
  readonly cluster: string;
  readonly target?: Target;
  /** On an alert: the id of its thread's record. */
  readonly thread?: string;
}

/** By the option's value. */
export const SNOOZES = new Map([
  ['1h', { label: 'For 1 hour', ms: 3_600_000 }],
  ['8h', { label: 'For 8 hours', ms: 8 * 3_600_000 }],
  ['resolved', { label: 'Until resolved', ms: null }],
]);

function subjectButton(label: string, actionId: string, { cluster, target, thread }: ButtonSubject) {
  const names = target && { kind: target.kind, namespace: target.namespace, name: target.name };
  return button(label, actionId, JSON.stringify({ cluster, target: names, thread }));
}

export const recheckButton = (subject: ButtonSubject) => subjectButton('Re-check', ACTIONS.recheck, subject);

/** An option's value is too short for a thread's id, so that follows this prefix in the id of the menu's block. */
export const THREAD_BLOCK = 'thread:';

const SNOOZE_MENU: Control = {
  type: 'static_select',
  action_id: ACTIONS.snooze,
  placeholder: plainText('Snooze', 150),
  options: [...SNOOZES].map(([value, { label }]) => ({ value, text: plainText(label, 75) })),
};

/** Re-check; on an alert also "I'm on it" and Snooze; and All nodes where there are verdicts to show. */
export function controls(subject: ButtonSubject, { nodes = false, claimed = false } = {}): Block {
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
