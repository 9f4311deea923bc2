import type { RawObject } from '../../model/raw.js';
import { type ListDecoder, type ListMetadata, MAX_ITEM_BYTES } from './list.js';

const WHITESPACE = [0x20, 0x0a, 0x0d, 0x09];
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** Between items, what may come after the start of the array, an item and a comma. */
const MAY_FOLLOW: Record<number, number[]> = {
  [OPEN_ARRAY]: [OPEN_OBJECT, CLOSE_ARRAY],
  [OPEN_OBJECT]: [COMMA, CLOSE_ARRAY],
  [COMMA]: [OPEN_OBJECT],
};
/** Inside the list and its only array, `items`. */
const ITEMS_DEPTH = 2;

/** The position of the quote that ends a string; past the chunk if it has none, by one more if it ends in an escape. */
export function endOfString(chunk: Buffer, from: number): number {
  let at = from;
  for (const { length } = chunk; at < length; at++) {
    const byte = chunk[at];
    if (byte === QUOTE) break;
    if (byte === BACKSLASH) at++;
  }
  return at;
}

/** Finds where each item of a JSON list ends, and parses it by itself. */
export class JsonListDecoder implements ListDecoder {
  /** The list without its items. */
  readonly #envelope: Buffer[] = [];
  #partial: Buffer[] = [];
  #bytesSinceItem = 0;
  #depth = 0;
  #inItems = false;
  #previous = OPEN_ARRAY;
  /** Where in the next chunk an unfinished string goes on. */
  #stringResumesAt: number | undefined;

  push(chunk: Buffer): RawObject[] {
    const items: RawObject[] = [];
    let start = 0;
    let at = this.#stringResumesAt === undefined ? 0 : endOfString(chunk, this.#stringResumesAt) + 1;
    for (; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      const betweenItems = this.#inItems && this.#depth === ITEMS_DEPTH;
      if (betweenItems && !WHITESPACE.includes(byte)) {
        if (!MAY_FOLLOW[this.#previous]?.includes(byte)) throw new SyntaxError('The items are not a list of objects');
        [this.#previous, start, this.#inItems] = [byte, at, byte !== CLOSE_ARRAY];
      }
      if (byte === QUOTE) {
        at = endOfString(chunk, at + 1);
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (++this.#depth === ITEMS_DEPTH && byte === OPEN_ARRAY) {
          this.#envelope.push(chunk.subarray(start, at + 1));
          this.#inItems = true;
        }
      } else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --this.#depth === ITEMS_DEPTH && this.#inItems) {
        items.push(this.#item(chunk.subarray(start, at + 1)));
      }
    }
    this.#stringResumesAt = at > chunk.length ? at - chunk.length - 1 : undefined;
    if (!this.#inItems) this.#envelope.push(chunk.subarray(start));
    else if (this.#depth > ITEMS_DEPTH) this.#partial.push(chunk.subarray(start));
    this.#bytesSinceItem = items.length > 0 ? 0 : this.#bytesSinceItem + chunk.length;
    if (this.#bytesSinceItem > MAX_ITEM_BYTES) throw new RangeError('An item is too large');
    return items;
  }

  end(): ListMetadata {
    const list = JSON.parse(Buffer.concat(this.#envelope).toString());
    if (list?.items === undefined) throw new SyntaxError('Not a list');
    return list.metadata ?? {};
  }

  #item(last: Buffer): RawObject {
    const bytes = this.#partial.length > 0 ? Buffer.concat([...this.#partial, last]) : last;
    this.#partial = [];
    return JSON.parse(bytes.toString());
  }
}
