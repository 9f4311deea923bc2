import type { Json } from './content.js';
import { APP, type Message, Refusal, TEAM, type Workspace } from './workspace.js';

const ORIGIN = 'https://simulated.slack.example';

/** The Web API methods that take the bot token. Each returns the rest of an `ok: true` answer, or throws a Refusal. */
export function botMethods(workspace: Workspace, scopes: Set<string>): Record<string, (args: Json) => Json> {
  function need(scope: string) {
    if (scopes.has(scope)) return;
    const fault = scope.endsWith(':history') ? undefined : `it needs the scope ${scope}`;
    throw new Refusal('missing_scope', fault, { needed: scope, provided: [...scopes].join(',') });
  }

  const needing = (scope: string, method: (args: Json) => Json) => (args: Json) => {
    need(scope);
    return method(args);
  };

  function readable(id: string, access: 'read' | 'history') {
    const channel = workspace.visibleChannel(id);
    need(`${channel.is_im ? 'im' : channel.is_private ? 'groups' : 'channels'}:${access}`);
    if (access === 'history' && !channel.is_member) throw new Refusal('not_in_channel');
    return channel;
  }

  function existing(channel: string, ts: string, code = 'message_not_found') {
    return found(workspace.find(workspace.visibleChannel(channel).id, ts), code);
  }

  function history(args: Json, belongs: (message: Message) => boolean) {
    const { id } = readable(args.channel, 'history');
    const within = (ts: number, oldest = Number(args.oldest ?? 0), latest = Number(args.latest ?? Infinity)) =>
      args.inclusive ? ts >= oldest && ts <= latest : ts > oldest && ts < latest;
    return workspace.messages
      .filter((message) => message.channel === id && !message.visibleTo && belongs(message))
      .filter((message) => within(Number(message.ts)))
      .map((message) => onTheWire(message, args.include_all_metadata));
  }

  function spendTrigger(id: string) {
    const trigger = workspace.triggers.get(id);
    workspace.triggers.delete(id);
    if (!trigger) throw new Refusal('invalid_trigger_id', 'the trigger_id is unknown or was used before');
    if (Date.now() > trigger.expires) throw new Refusal('expired_trigger_id', 'the trigger_id came too late');
    return trigger.user;
  }

  return {
    'auth.test': () => ({
      url: `${ORIGIN}/`,
      team: 'Simulated',
      team_id: TEAM,
      user: 'why-pending',
      user_id: APP.user,
      bot_id: APP.bot,
      is_enterprise_install: false,
    }),

    'chat.postMessage': needing('chat:write', (args) => {
      const message = workspace.post(workspace.writableChannel(args.channel).id, args);
      return { channel: message.channel, ts: message.ts, message: onTheWire(message) };
    }),

    'chat.postEphemeral': needing('chat:write', (args) => {
      const { id } = workspace.writableChannel(args.channel);
      found(workspace.users.get(args.user), 'user_not_in_channel');
      return { message_ts: workspace.post(id, args, { visibleTo: args.user }).ts };
    }),

    'chat.update': needing('chat:write', (args) => {
      const message = existing(args.channel, args.ts);
      if (workspace.visibleChannel(args.channel).is_archived) throw new Refusal('is_inactive');
      if (message.user !== APP.user) throw new Refusal('cant_update_message', 'the message is not the bot’s own');
      if (args.text?.length > 4000) throw new Refusal('msg_too_long', 'text has more than 4000 characters');
      workspace.edit(message, args);
      return { channel: message.channel, ts: message.ts, text: message.text, message: onTheWire(message) };
    }),

    'chat.delete': needing('chat:write', (args) => {
      const message = existing(args.channel, args.ts);
      if (message.user !== APP.user) throw new Refusal('cant_delete_message', 'the message is not the bot’s own');
      workspace.remove(message);
      return { channel: message.channel, ts: message.ts };
    }),

    'chat.getPermalink': (args) => {
      const { channel, ts, thread_ts } = existing(args.channel, args.message_ts);
      const inThread = thread_ts ? `?thread_ts=${thread_ts}&cid=${channel}` : '';
      return { channel, permalink: `${ORIGIN}/archives/${channel}/p${ts.replace('.', '')}${inThread}` };
    },

    'conversations.info': (args) => ({ channel: readable(args.channel, 'read') }),

    'conversations.history': (args) =>
      page('messages', history(args, (message) => !message.thread_ts || message.reply_broadcast).reverse(), args),

    'conversations.replies': (args) => {
      const thread = history(args, ({ ts, thread_ts }) => ts === args.ts || thread_ts === args.ts);
      existing(args.channel, args.ts, 'thread_not_found');
      return page('messages', thread, args);
    },

    'users.info': needing('users:read', (args) => ({ user: found(workspace.users.get(args.user), 'user_not_found') })),

    'usergroups.list': needing('usergroups:read', (args) => ({
      usergroups: [...workspace.groups].map(([id, { handle, users }]) => ({
        id,
        handle,
        ...(args.include_users && { users }),
      })),
    })),

    'usergroups.users.list': needing('usergroups:read', (args) => ({
      users: found(workspace.groups.get(args.usergroup), 'no_such_subteam').users,
    })),

    'views.open': (args) => {
      const user = spendTrigger(args.trigger_id);
      workspace.modals = workspace.modals.filter((modal) => modal.user !== user);
      return { view: workspace.showModal(user, args.view) };
    },

    'views.push': (args) => {
      const user = spendTrigger(args.trigger_id);
      const stack = workspace.modals.filter((modal) => modal.user === user);
      if (stack.length >= 3) throw new Refusal('push_limit_reached', 'a modal holds three views');
      return { view: workspace.showModal(user, args.view) };
    },

    'views.update': (args) => {
      const named = ({ id, external_id }: Json) =>
        args.view_id ? id === args.view_id : external_id === args.external_id;
      const modal = found(workspace.modals.find(named), 'not_found');
      if (args.hash && args.hash !== modal.hash) throw new Refusal('hash_conflict');
      return { view: workspace.showModal(modal.user, args.view, modal) };
    },
  };
}

/** A message as Slack shows it to an app, without the stand-in's own bookkeeping. */
export function onTheWire(
  { channel: _c, visibleTo: _v, unseen: _u, earlier: _e, metadata, ...rest }: Message,
  whole = false,
): Json {
  return { ...rest, metadata: metadata && (whole ? metadata : { event_type: metadata.event_type }) };
}

function found<T>(value: T | undefined, code: string): T {
  if (value === undefined) throw new Refusal(code);
  return value;
}

function page(key: string, items: Json[], args: Json): Json {
  const start = Number(args.cursor || 0);
  const end = start + Number(args.limit ?? 100);
  const has_more = end < items.length;
  return { [key]: items.slice(start, end), has_more, response_metadata: { next_cursor: has_more ? String(end) : '' } };
}
