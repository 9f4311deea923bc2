import type { RawObject } from '../../model/raw.js';
import { type ListDecoder, type ListMetadata, MAX_ITEM_BYTES } from './list.js';
import { type MessageSchema, Reader, string } from './protobuf.js';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
const LIST_METADATA = { 2: string('resourceVersion'), 3: string('continue') };
/** The tags of length-prefixed fields 1 and 2. Field 2 of the envelope is the list; field 2 of the list is an item. */
const FIRST = 0x0a;
const SECOND = 0x12;
/** A tag and a length. */
const MAX_HEADER_BYTES = 20;

export class ProtobufListDecoder implements ListDecoder {
  #pending: Buffer = Buffer.alloc(0);
  #started = false;
  /** The bytes of the list still to come; undefined until the envelope reaches it. */
  #remaining: number | undefined;
  #metadata: ListMetadata = {};

  constructor(private readonly item: MessageSchema) {}

  get continueToken(): string | undefined {
    return this.#metadata.continue;
  }

  push(chunk: Buffer): RawObject[] {
    const reader = new Reader(this.#pending.length > 0 ? Buffer.concat([this.#pending, chunk]) : chunk);
    const items: RawObject[] = [];
    if (!this.#started && reader.bytes.length >= MAGIC.length) {
      if (!MAGIC.equals(reader.bytes.subarray(0, MAGIC.length))) throw new RangeError('Not Kubernetes protobuf');
      [this.#started, reader.at] = [true, MAGIC.length];
    }
    while (this.#started && this.#remaining !== 0 && this.#field(reader, items));
    this.#pending = reader.bytes.subarray(this.#remaining === 0 ? reader.bytes.length : reader.at);
    return items;
  }

  end(): ListMetadata {
    if (this.#remaining !== 0) throw new RangeError('The list is cut short');
    return this.#metadata;
  }

  /** Reads the next field, or returns false if it has not all arrived. */
  #field(reader: Reader, items: RawObject[]): boolean {
    const start = reader.at;
    const tag = reader.varint();
    const length = reader.varint();
    const end = reader.at + length;
    if (this.#remaining === undefined && tag === SECOND && length >= 0) {
      this.#remaining = length;
      return true;
    }
    if (length > MAX_ITEM_BYTES || reader.at - start > MAX_HEADER_BYTES) throw new RangeError('An item is too large');
    if (!(end <= reader.bytes.length)) {
      reader.at = start;
      return false;
    }
    if (this.#remaining !== undefined) {
      if (tag === FIRST) this.#metadata = reader.message(LIST_METADATA, end);
      if (tag === SECOND) items.push(reader.message(this.item, end) as unknown as RawObject);
      this.#remaining -= end - start;
      if (this.#remaining < 0) throw new RangeError('An item runs past the list');
    }
    reader.at = end;
    return true;
  }
}
