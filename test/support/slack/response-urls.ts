import { randomUUID } from 'node:crypto';
import type { Json } from './content.js';
import { type Message, Refusal, type Workspace } from './workspace.js';

const MAX_USES = 5;
const LIFETIME_MS = 30 * 60_000;

/** Where the answers to one command or click go. They need no membership of the channel. */
export class Responder {
  readonly path = `/response/${randomUUID()}`;
  /** What has been posted through it, the acknowledgement's own text included. */
  readonly messages: Message[] = [];
  private readonly expires = Date.now() + LIFETIME_MS;
  private uses = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly channel: string,
    private readonly user: string,
    private readonly clicked?: Message,
  ) {}

  /** A POST to the response_url. */
  use(body: Json): void {
    if (Date.now() > this.expires) throw new Refusal('expired_url', 'the response_url is over 30 minutes old');
    if (++this.uses > MAX_USES) throw new Refusal('used_url', `the response_url was used over ${MAX_USES} times`);
    this.show(body);
  }

  /** After a click, Slack replaces the clicked message unless told not to. */
  show(body: Json): void {
    const original = this.clicked ?? this.messages.at(-1);
    if (original && body.delete_original) this.workspace.remove(original);
    else if (original && (body.replace_original ?? this.clicked)) this.workspace.edit(original, body);
    else {
      const visibleTo = body.response_type === 'in_channel' ? undefined : this.user;
      this.messages.push(this.workspace.post(this.channel, body, { visibleTo }));
    }
  }
}
