import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Json } from './content.js';

export const MANIFEST: Json = parse(
  readFileSync(new URL('../../../deploy/slack-manifest.yaml', import.meta.url), 'utf8'),
);

/** What an app that was made from a manifest may do. */
export interface AppSettings {
  scopes: string[];
  events: string[];
  /** The callback_id of each message shortcut. */
  shortcuts: string[];
  /** People may write to it in its Messages tab. */
  takesMessages: boolean;
}

const { app_home: home, shortcuts = [] } = MANIFEST.features;

export const CURRENT_APP: AppSettings = {
  scopes: MANIFEST.oauth_config.scopes.bot,
  events: MANIFEST.settings.event_subscriptions.bot_events,
  shortcuts: shortcuts.filter(({ type }: Json) => type === 'message').map(({ callback_id }: Json) => callback_id),
  takesMessages: home?.messages_tab_enabled === true && home.messages_tab_read_only_enabled === false,
};

/** An app from the manifest of version 0.1.0, which has to keep working. */
export const FIRST_APP: AppSettings = {
  scopes: [
    'commands',
    'chat:write',
    'app_mentions:read',
    'users:read',
    'usergroups:read',
    'channels:read',
    'groups:read',
  ],
  events: ['app_mention'],
  shortcuts: [],
  takesMessages: false,
};

export const SLASH_COMMAND: string = MANIFEST.features.slash_commands[0].command;

/** The manifest leaves these out; an installation may add them. */
export const HISTORY_SCOPES = ['channels:history', 'groups:history'];
