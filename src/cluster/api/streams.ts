import type { RawObject } from '../../model/raw.js';
import { JsonListDecoder } from '../wire/json-list.js';
import type { ListDecoder } from '../wire/list.js';
import { POD_SCHEMA } from '../wire/pod-schema.js';
import { PROTOBUF, ProtobufListDecoder } from '../wire/protobuf-list.js';
import { pathOf, type Resource } from './discovery.js';
import { statusError } from './failure.js';
import type { Request, Response, Transport } from './transport.js';

export interface ListOptions extends Pick<Request, 'accept' | 'identity' | 'once' | 'query' | 'silenceMs'> {
  readonly namespace?: string | undefined;
  /** The items are for a snapshot, so pods need only the fields that their records keep. */
  readonly slim?: boolean;
}

const PAGE_SIZE = 500;
const SLIM_POD_PAGE_SIZE = 2500;
const LIST_SILENCE_MS = 65_000;
const NEWLINE = 0x0a;

function decoding<T>(transport: Transport, decode: () => T): T {
  try {
    return decode();
  } catch {
    throw transport.garbled();
  }
}

/** Hands over one page's items. `onToken` is called as soon as the next page's token is known. */
async function readPage(
  transport: Transport,
  { contentType, body }: Response,
  each: (object: RawObject) => void,
  onToken: (token: string) => void,
): Promise<string> {
  const decoder: ListDecoder = contentType.startsWith(PROTOBUF)
    ? new ProtobufListDecoder(POD_SCHEMA)
    : new JsonListDecoder();
  for await (const chunk of body) {
    for (const object of decoding(transport, () => decoder.push(chunk))) each(object);
    if (decoder.continueToken) onToken(decoder.continueToken);
  }
  const page = decoding(transport, () => decoder.end());
  if (page.continue) onToken(page.continue);
  return page.resourceVersion ?? '';
}

/** Calls `each` for every object, page after page, and returns the resource version to watch from. */
export async function listEach(
  transport: Transport,
  resource: Resource,
  { namespace, slim, ...request }: ListOptions,
  each: (object: RawObject) => void,
): Promise<string> {
  const { apiVersion, kind } = resource;
  const slimPods = slim && apiVersion === 'v1' && kind === 'Pod';
  let next: Promise<Response> | undefined;
  // The server prepares the next page while this one is decoded. If that fails, the loop meets the error in its turn.
  const ask = (token?: string) => {
    next ??= transport.open({
      silenceMs: LIST_SILENCE_MS,
      ...request,
      ...(slimPods && { accept: `${PROTOBUF},application/json` }),
      path: pathOf(resource, namespace),
      query: { ...request.query, limit: slimPods ? SLIM_POD_PAGE_SIZE : PAGE_SIZE, continue: token },
    });
    next.catch(() => {});
  };
  let resourceVersion = '';
  try {
    for (ask(); next; ) {
      const response: Response = await next;
      next = undefined;
      resourceVersion = await readPage(
        transport,
        response,
        (object) => each(Object.assign(object, { apiVersion, kind })),
        ask,
      );
    }
    return resourceVersion;
  } finally {
    next?.then(discard).catch(() => {});
  }
}

async function discard({ body }: Response): Promise<void> {
  for await (const _ of body) break;
}

interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: RawObject;
}

interface WatchOptions {
  readonly resourceVersion: string;
  /** The server ends the watch after this long, which shows that it is still there. */
  readonly seconds: number;
  readonly silenceMs: number;
  opened(): void;
  each(event: WatchEvent): void;
}

/** Resolves when the server ends the watch, and rejects when it fails or falls silent. */
export async function watch(transport: Transport, resource: Resource, options: WatchOptions): Promise<void> {
  const { resourceVersion, seconds, silenceMs } = options;
  const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: seconds };
  const { body } = await transport.open({ path: pathOf(resource), query, silenceMs, once: true });
  options.opened();
  let partial: Buffer[] = [];
  for await (const chunk of body) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line = Buffer.concat([...partial, chunk.subarray(start, end)]).toString();
      [partial, start] = [[], end + 1];
      const event = decoding(transport, () => JSON.parse(line));
      if (event?.type === 'ERROR') throw statusError(transport.label, event.object);
      if (!event?.object?.metadata) throw transport.garbled();
      options.each(event);
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
  }
}
