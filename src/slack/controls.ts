import type { Target } from '../engine/index.js';
import { actions, type Block, button, type Control, plainText } from './blocks.js';

export const ACTIONS = {
  recheck: 'recheck',
  allNodes: 'all_nodes',
  pick: 'pick',
  claim: 'claim',
  release: 'release',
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

/** An option's value is too short for a thread's id, so that is in the id of the menu's block. */
export const threadOfBlock = (blockId: string) => blockId.replace(/^thread:|#\d+$/g, '');

const SNOOZE_MENU: Control = {
  type: 'static_select',
  action_id: ACTIONS.snooze,
  placeholder: plainText('Snooze', 150),
  options: [...SNOOZES].map(([value, { label }]) => ({ value, text: plainText(label, 75) })),
};

function nodeButtons(subject: ButtonSubject, nodes: boolean): Control[] {
  return nodes && subject.target ? [subjectButton('All nodes', ACTIONS.allNodes, subject)] : [];
}

/** Re-check, and All nodes where there are verdicts to show. */
export function controls(subject: ButtonSubject, { nodes = false } = {}): Block {
  return actions([recheckButton(subject), ...nodeButtons(subject, nodes)]);
}

/** The same on an alert, with its claim and its snooze. */
export function alertControls(
  subject: ButtonSubject & { thread: string },
  { nodes, claimed, snoozed, revision }: { nodes: boolean; claimed: boolean; snoozed: boolean; revision: number },
): Block {
  return actions(
    [
      recheckButton(subject),
      subjectButton(claimed ? 'Take over' : "I'm on it", ACTIONS.claim, subject),
      ...(claimed ? [subjectButton('Release', ACTIONS.release, subject)] : []),
      snoozed ? button('Lift snooze', ACTIONS.unsnooze, subject.thread) : SNOOZE_MENU,
      ...nodeButtons(subject, nodes),
    ],
    // Slack goes on showing a menu's last choice until its block has a new id.
    `thread:${subject.thread}#${revision}`,
  );
}
