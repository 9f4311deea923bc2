import { randomUUID } from 'node:crypto';
import { controlsOf, type Json, optionsOf } from './content.js';
import { onTheWire } from './methods.js';
import { APP, type Message, type Modal, TEAM } from './workspace.js';

/** A control is named by its action_id, its label or `block_id/action_id`: the whole of it, its start, or a pattern. */
export type ControlName = string | RegExp;

export function controlNamed(surface: Message | Modal, name: ControlName): Json {
  return pick(
    controlsOf(surface),
    name,
    (one) => [one.action_id, one.label, `${one.block_id}/${one.action_id}`],
    'control',
  );
}

/** The entry of `actions` that a click on a control sends. A menu needs `choice`, an option's value or label. */
export function actionFor(surface: Message | Modal, name: ControlName, choice?: ControlName): Json {
  const control = controlNamed(surface, name);
  const { type, action_id, block_id, text, value, style } = control;
  const action = { type, action_id, block_id, action_ts: String(Date.now() / 1000) };
  if (type === 'button') return { ...action, text, value, style };
  return { ...action, selected_option: optionOf(control, choice ?? '') };
}

export function eventPayload(event: Json, channel: Json): Json {
  return {
    type: 'event_callback',
    team_id: TEAM,
    api_app_id: APP.id,
    event_id: `Ev${randomUUID().slice(0, 8)}`,
    event: { ...event, channel: channel.id, event_ts: event.ts },
    authorizations: [{ team_id: TEAM, user_id: APP.user, is_bot: true, is_enterprise_install: false }],
    is_ext_shared_channel: channel.is_ext_shared,
  };
}

/** Where a click happened. Slack does not send an ephemeral message back to the app. */
export function originOf(message: Message, channel: Json): Json {
  const { ts, thread_ts, visibleTo } = message;
  return {
    container: { type: 'message', message_ts: ts, thread_ts, channel_id: channel.id, is_ephemeral: Boolean(visibleTo) },
    channel: { id: channel.id, name: channel.name },
    message: visibleTo ? undefined : onTheWire(message, true),
  };
}

/** A modal as the app receives it. `entries` are keyed by block_id or action_id; a lone string fills every input. */
export function viewWithState({ user: _user, errors: _errors, ...view }: Modal, entries: Json | string = {}): Json {
  const inputs = view.blocks.filter((block: Json) => block.type === 'input');
  const values = inputs.map(({ block_id, element }: Json) => {
    const entry = typeof entries === 'string' ? entries : (entries[block_id] ?? entries[element.action_id]);
    return [block_id, { [element.action_id]: { type: element.type, ...stateOf(element, entry) } }];
  });
  return { ...view, state: { values: Object.fromEntries(values) } };
}

function stateOf(element: Json, entry?: string | string[]): Json {
  if (element.type === 'plain_text_input') return { value: (entry ?? element.initial_value) || null };
  const chosen = entry ? [entry].flat().map((one) => optionOf(element, one)) : undefined;
  if (element.type === 'checkboxes') return { selected_options: chosen ?? element.initial_options ?? [] };
  return { selected_option: chosen?.[0] ?? element.initial_option ?? null };
}

function optionOf(control: Json, choice: ControlName): Json {
  return pick(optionsOf(control), choice, (one) => [one.value, one.text.text], 'option');
}

function pick(items: Json[], name: ControlName, namesOf: (item: Json) => (string | undefined)[], what: string): Json {
  const loosely = (text = '') => (typeof name === 'string' ? text.startsWith(name) : name.test(text));
  const item =
    items.find((one) => namesOf(one).includes(name as string)) ?? items.find((one) => namesOf(one).some(loosely));
  if (!item) throw new Error(`No ${what} "${name}" among: ${JSON.stringify(items.map(namesOf))}`);
  return item;
}
