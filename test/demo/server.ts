import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { KubeObject } from '../support/admin-client.js';
import { LOOPBACK, listenOnLoopback } from '../support/ports.js';
import { CHANNELS, type Slack, USERS } from '../support/slack/stand-in.js';
import type { DemoCluster } from './clusters.js';

const SHOWN_CHANNELS = [CHANNELS.alerts, CHANNELS.team, CHANNELS.unjoined];
/** Something to try the message shortcut on. */
const OTHER_ALERT =
  '[FIRING:1] KubeDeploymentReplicasMismatch: Deployment shop/search has not matched the expected number of replicas.';
const PAGE_FILE = /^\/(\w+\.(html|css|js))$/;
const TYPES: Record<string, string> = { html: 'text/html', css: 'text/css', js: 'text/javascript' };

const Who = z.enum(['operator', 'developer']);

const Act = z.discriminatedUnion('act', [
  z.object({ act: z.literal('say'), text: z.string(), channel: z.string(), thread: z.string().optional() }),
  z.object({ act: z.literal('click'), ts: z.string().optional(), control: z.string(), choice: z.string().optional() }),
  z.object({ act: z.literal('submit'), entries: z.record(z.string(), z.string()) }),
  z.object({ act: z.literal('shortcut'), ts: z.string() }),
  z.object({ act: z.literal(['close', 'push-image']) }),
]);

/** Serves the browser page on loopback, and turns what is done there into actions in the Slack stand-in. */
export async function startPage(slack: Slack, cluster: DemoCluster, port: number) {
  const { workspace } = slack;
  const channelsOf = (who: z.output<typeof Who>) => [...SHOWN_CHANNELS, slack[who].directChannel];
  workspace.post(
    CHANNELS.team,
    { text: OTHER_ALERT },
    { user: workspace.addUser('U0MONITORING', { name: 'monitoring' }) },
  );

  function state(who: z.output<typeof Who>) {
    const names = [...workspace.users.values(), ...workspace.channels.values()].map(({ id, name }) => [id, name]);
    const groups = [...workspace.groups].map(([id, { handle }]) => [id, handle]);
    return {
      live: cluster.live,
      suggestions: cluster.suggestions,
      canPushImage: cluster.pushImage !== undefined,
      channels: channelsOf(who).map((id) => workspace.channels.get(id)),
      names: Object.fromEntries([...names, ...groups]),
      messages: workspace.messages
        .filter(
          ({ channel, visibleTo = USERS[who], unseen }) =>
            visibleTo === USERS[who] && !unseen && channelsOf(who).includes(channel),
        )
        .map(({ earlier, ...message }) => ({ ...message, edited: earlier.length > 0 })),
      modal: slack[who].modal,
      pods: cluster.pods().map(podRow),
    };
  }

  async function perform(who: z.output<typeof Who>, action: z.output<typeof Act>) {
    const person = slack[who];
    if (action.act === 'close') return person.closeModal(person.modal);
    if (action.act === 'push-image') return cluster.pushImage?.();
    if (action.act === 'submit') return acknowledged(await person.submit(action.entries));
    if (action.act === 'click' || action.act === 'shortcut') {
      const surface = action.ts ? workspace.messages.find(({ ts }) => ts === action.ts) : person.modal;
      if (!surface) throw new Error('That message is gone.');
      return acknowledged(
        await (action.act === 'click'
          ? person.click(surface, action.control, action.choice)
          : person.shortcut(surface)),
      );
    }
    if (!channelsOf(who).includes(action.channel)) throw new Error('There is no such channel.');
    const [, sign, rest = action.text] = /^\s*([/@])why-pending(?:\s+|$)(.*)$/s.exec(action.text) ?? [];
    const parent = workspace.find(action.channel, action.thread ?? '');
    const text = rest.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    if (sign !== '/' && action.channel === person.directChannel) return void person.directMessage(text, parent);
    if (sign === '@') return void (await person.mention(text, parent ?? action.channel));
    if (parent) throw new Error('Slash commands do not work in threads. Start with @why-pending here.');
    if (!sign) throw new Error('Only the bot is listening here. Start with /why-pending.');
    return acknowledged(await person.command(text, action.channel));
  }

  async function answer(request: IncomingMessage): Promise<[status: number, type: string, body: string | Buffer]> {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`);
    // Another site's page must not be able to read or click here.
    const { origin = url.origin } = request.headers;
    if (![LOOPBACK, 'localhost'].includes(url.hostname) || origin !== url.origin) {
      return [403, 'text/plain', 'The demo answers only its own page.'];
    }
    const [, file, extension = ''] = PAGE_FILE.exec(url.pathname === '/' ? '/index.html' : url.pathname) ?? [];
    if (file) return [200, TYPES[extension], readFileSync(new URL(`page/${file}`, import.meta.url))];
    if (url.pathname === '/favicon.ico') return [204, 'image/x-icon', ''];
    if (url.pathname !== '/state') return [404, 'text/plain', 'There is no such page.'];
    const who = Who.parse(url.searchParams.get('as'));
    if (request.method === 'POST') await perform(who, Act.parse(await json(request)));
    return [200, 'application/json', JSON.stringify(state(who))];
  }

  const server = createServer((request, response) => {
    answer(request)
      .catch((error) => (error.code === 'ENOENT' ? [404, 'text/plain', ''] : [400, 'text/plain', error.message]))
      .then(([status, type, body]) => {
        const headers = { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': "default-src 'self'" };
        response.writeHead(status, headers).end(body);
      }, console.error);
  });
  const bound = await listenOnLoopback(server, port).catch(() => listenOnLoopback(server));
  return {
    url: `http://${LOOPBACK}:${bound}/`,
    stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      return closed;
    },
  };
}

function acknowledged({ ack }: { ack?: unknown }): void {
  if (!ack) throw new Error('The app did not respond in time.');
}

function podRow({ metadata, spec, status, cluster }: KubeObject) {
  const waiting = status.containerStatuses?.[0]?.state.waiting?.reason;
  const state = metadata.deletionTimestamp ? 'Terminating' : (waiting ?? status.phase);
  return { name: `${metadata.namespace}/${metadata.name}`, state, node: spec.nodeName, cluster };
}
