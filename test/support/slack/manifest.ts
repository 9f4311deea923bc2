import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const manifest = parse(readFileSync(new URL('../../../deploy/slack-manifest.yaml', import.meta.url), 'utf8'));

export const MANIFEST_SCOPES: string[] = manifest.oauth_config.scopes.bot;
export const MANIFEST_EVENTS: string[] = manifest.settings.event_subscriptions.bot_events;
export const SLASH_COMMAND: string = manifest.features.slash_commands[0].command;

/** The manifest leaves these out; an installation may add them. */
export const HISTORY_SCOPES = ['channels:history', 'groups:history'];
