import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Json } from './content.js';
import type { Workspace } from './workspace.js';

export const WEBHOOK_PATH = '/webhook/';

/** Another app's incoming webhook, for the channel that ends the path. Its messages have a bot_id and no user. */
export async function receiveWebhook(workspace: Workspace, request: IncomingMessage, response: ServerResponse) {
  const content = (await json(request)) as Json;
  const message = workspace.post(request.url?.slice(WEBHOOK_PATH.length) ?? '', content, { user: '' });
  Object.assign(message, {
    user: undefined,
    subtype: 'bot_message',
    bot_id: 'B0OTHERAPP0',
    username: content.username,
  });
  response.writeHead(200, { 'content-type': 'text/html' }).end('ok');
}
