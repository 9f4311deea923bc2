import type { RawObject } from '../../model/raw.js';
import { JsonListDecoder } from '../wire/json-list.js';
import { type ListDecoder, MAX_ITEM_BYTES } from '../wire/list.js';
import { POD_SCHEMA } from '../wire/pod-schema.js';
import { PROTOBUF, ProtobufListDecoder } from '../wire/protobuf-list.js';
import { pathOf, type Resource } from './discovery.js';
import { ApiError } from './error.js';
import { statusError } from './failure.js';
import type { Request, Response, Transport } from './transport.js';

export interface ListOptions extends Pick<Request, 'accept' | 'identity' | 'once' | 'query' | 'silenceMs'> {
  readonly namespace?: string | undefined;
  /** The items are for a snapshot, so pods need only the fields that their records keep. */
  readonly slim?: boolean;
  /** In one request, for a server that `streamsLists`. */
  readonly unpaged?: boolean;
  /** The list fails with status 413 once this much has arrived. */
  readonly maxBytes?: number;
}

const PAGE_SIZE = 500;
const SLIM_POD_PAGE_SIZE = 2500;
const LIST_SILENCE_MS = 65_000;
const NEWLINE = 0x0a;

/** From 1.33 a server encodes a list item by item. An older one would hold the whole answer in memory. */
export function streamsLists(version: string | undefined): boolean {
  return Number(version?.split('.')[1]) >= 33;
}

function decoding<T>(transport: Transport, decode: () => T): T {
  try {
    return decode();
  } catch {
    throw transport.garbled();
  }
}

/** Hands over one page's items. It asks for the next page as soon as its token is known. */
async function readPage(
  transport: Transport,
  { contentType, body }: Response,
  { each, ask, count }: { each(object: RawObject): void; ask(token: string): void; count(bytes: number): void },
): Promise<string> {
  const decoder: ListDecoder = contentType.startsWith(PROTOBUF)
    ? new ProtobufListDecoder(POD_SCHEMA)
    : new JsonListDecoder();
  for await (const chunk of body) {
    count(chunk.length);
    for (const object of decoding(transport, () => decoder.push(chunk))) {
      if (!object.metadata) throw transport.garbled();
      each(object);
    }
    if (decoder.continueToken) ask(decoder.continueToken);
  }
  const page = decoding(transport, () => decoder.end());
  if (page.continue) ask(page.continue);
  return page.resourceVersion ?? '';
}

/** Calls `each` for every object, page after page, and returns the resource version to watch from. */
export async function listEach(
  transport: Transport,
  resource: Resource,
  { namespace, slim, unpaged, maxBytes = Number.POSITIVE_INFINITY, ...request }: ListOptions,
  each: (object: RawObject) => void,
): Promise<string> {
  const { apiVersion, kind } = resource;
  const slimPods = slim && apiVersion === 'v1' && kind === 'Pod';
  let next: Promise<Response> | undefined;
  // The server prepares the next page while this one is decoded. If that fails, the loop meets the error in its turn.
  const ask = (token?: string) => {
    next ??= transport.open({
      silenceMs: LIST_SILENCE_MS,
      bulk: unpaged,
      ...request,
      ...(slimPods && { accept: `${PROTOBUF},application/json` }),
      path: pathOf(resource, namespace),
      query: { ...request.query, limit: !unpaged && (slimPods ? SLIM_POD_PAGE_SIZE : PAGE_SIZE), continue: token },
    });
    next.catch(() => {});
  };
  let bytes = 0;
  const count = (more: number) => {
    bytes += more;
    if (bytes > maxBytes) throw new ApiError(`The ${resource.plural} are too many to read.`, 413, 'TooMany');
  };
  let resourceVersion = '';
  try {
    for (ask(); next; ) {
      const response: Response = await next;
      next = undefined;
      resourceVersion = await readPage(transport, response, {
        each: (object) => each(Object.assign(object, { apiVersion, kind })),
        ask,
        count,
      });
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
  readonly namespace: string | undefined;
  readonly resourceVersion: string;
  /** The server ends the watch after this long, which shows that it is still there. */
  readonly seconds: number;
  readonly silenceMs: number;
  opened(): void;
  each(event: WatchEvent): void;
}

/** Resolves when the server ends the watch, and rejects when it fails or falls silent. */
export async function watch(transport: Transport, resource: Resource, options: WatchOptions): Promise<void> {
  const { namespace, resourceVersion, seconds, silenceMs } = options;
  const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: seconds };
  const { body } = await transport.open({ path: pathOf(resource, namespace), query, silenceMs, once: true });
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
    if (partial.reduce((bytes, { length }) => bytes + length, 0) > MAX_ITEM_BYTES) throw transport.garbled();
  }
}
