import type { RawObject } from '../../model/raw.js';
import type { ListDecoder, ListMetadata } from './list.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** Inside the list and its only array, `items`. */
const ITEMS_DEPTH = 2;

/** Finds where each item of a JSON list ends, and parses it by itself. */
export class JsonListDecoder implements ListDecoder {
  /** The list without its items. */
  readonly #envelope: number[] = [];
  #partial: Buffer[] = [];
  #depth = 0;
  #inItems = false;
  #inString = false;
  #escaped = false;

  push(chunk: Buffer): RawObject[] {
    const items: RawObject[] = [];
    let [depth, inItems, inString] = [this.#depth, this.#inItems, this.#inString];
    let start = 0;
    let at = 0;
    if (this.#escaped && !inItems) this.#envelope.push(chunk[0] as number);
    for (at = this.#escaped ? 1 : 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (!inItems) this.#envelope.push(byte);
      if (inString) {
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH && ++at < chunk.length && !inItems) this.#envelope.push(chunk[at] as number);
      } else if (byte === QUOTE) {
        inString = true;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (inItems && depth === ITEMS_DEPTH) start = at;
        if (++depth === ITEMS_DEPTH && byte === OPEN_ARRAY) inItems = true;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth === ITEMS_DEPTH && inItems) items.push(this.#item(chunk.subarray(start, at + 1)));
        if (depth < ITEMS_DEPTH && inItems) {
          inItems = false;
          this.#envelope.push(byte);
        }
      } else if (inItems && depth === ITEMS_DEPTH && byte !== COMMA && byte > 0x20) {
        throw new SyntaxError('An item of the list is not an object');
      }
    }
    if (inItems && depth > ITEMS_DEPTH) this.#partial.push(chunk.subarray(start));
    [this.#depth, this.#inItems, this.#inString, this.#escaped] = [depth, inItems, inString, at > chunk.length];
    return items;
  }

  end(): ListMetadata {
    const list = JSON.parse(Buffer.from(this.#envelope).toString());
    if (!('items' in list)) throw new SyntaxError('Not a list');
    return list.metadata ?? {};
  }

  #item(last: Buffer): RawObject {
    const bytes = this.#partial.length > 0 ? Buffer.concat([...this.#partial, last]) : last;
    this.#partial = [];
    return JSON.parse(bytes.toString());
  }
}
