/*
 * Decodes chosen fields of Kubernetes' protobuf encoding into the shape that its JSON has. What a schema leaves out is
 * stepped over unread, which no general decoder does, and is why a list of pods costs so little.
 */

type Decoded = Record<string, unknown>;

interface Field {
  readonly name: string;
  readonly form: 'scalar' | 'list' | 'map' | 'nested' | 'nestedList' | 'inline';
  readonly schema?: Schema;
  /** Reads the value that ends at `end`, or at the end of its varint. */
  readonly read: (reader: Reader, end: number) => unknown;
}

/** Fields by their number in the .proto file. */
export type Schema = Readonly<Record<number, Field>>;

const VARINT = 0;
const BYTES = 2;

/** Most strings in a pod were in the one before it, and comparing costs far less than decoding. ASCII only. */
const recentStrings = new Array<string>(4093).fill('');

export class Reader {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  /** NaN if the bytes end first. Exact up to 2^53. */
  varint(): number {
    let value = 0;
    for (let scale = 1; this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return Number.NaN;
  }

  /** A negative number takes ten bytes, of which the first five hold all of an int32. */
  int32(): number {
    let value = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      byte = this.bytes[this.at++] ?? 0;
      if (shift < 32) value |= (byte & 0x7f) << shift;
    }
    return value;
  }

  string(end: number): string {
    const { bytes, at } = this;
    const length = end - at;
    const slot = (length * 251 + (bytes[at] as number) * 31 + (bytes[end - 1] as number)) % recentStrings.length;
    const recent = recentStrings[slot];
    if (recent?.length === length) {
      let same = 0;
      while (same < length && recent.charCodeAt(same) === bytes[at + same]) same++;
      if (same === length) return recent;
    }
    const text = bytes.toString(undefined, at, end);
    if (text.length === length) recentStrings[slot] = text;
    return text;
  }

  message(schema: Schema, end: number, into: Decoded = {}): Decoded {
    while (this.at < end) {
      const tag = this.varint();
      const field = schema[tag >>> 3];
      if ((tag & 7) === BYTES) {
        const next = this.varint() + this.at;
        if (!(next <= end)) throw new RangeError('A field runs past its message');
        if (field) this.#store(field, next, into);
        this.at = next;
      } else if ((tag & 7) !== VARINT) throw new RangeError('A wire type that Kubernetes does not use');
      else if (field) this.#store(field, end, into);
      else this.varint();
    }
    return into;
  }

  #store({ name, form, schema, read }: Field, end: number, parent: Decoded): void {
    const value = schema ? this.message(schema, end, form === 'inline' ? parent : {}) : read(this, end);
    if (form === 'list' || form === 'nestedList') {
      parent[name] ??= [];
      (parent[name] as unknown[]).push(value);
    } else if (form === 'map') {
      const entry = value as { key?: string; value?: string };
      parent[name] ??= {};
      (parent[name] as Decoded)[entry.key ?? ''] = entry.value ?? '';
    } else if (value && form !== 'inline') {
      // Go writes out zero values that its JSON omits, so they are dropped here too.
      parent[name] = value;
    }
  }
}

const readString: Field['read'] = (reader, end) => (reader.at < end ? reader.string(end) : '');
const field =
  (form: Field['form'], read = readString) =>
  (name: string, schema?: Schema): Field => ({ name, form, schema, read });

export const string = field('scalar');
export const strings = field('list');
export const int32 = field('scalar', (reader) => reader.int32());
const int64 = field('scalar', (reader) => reader.varint());
export const bool = field('scalar', (reader) => reader.varint() !== 0);
export const nested = field('nested');
export const nestedList = field('nestedList');
/** A message whose fields the JSON has in its parent. */
export const inline = (schema: Schema) => field('inline')('', schema);

const TIME = { 1: int64('seconds') };
export const time = field('scalar', (reader, end) => {
  const { seconds } = reader.message(TIME, end) as { seconds?: number };
  return seconds && new Date(seconds * 1000).toISOString();
});

export const stringMap = (name: string) => field('map')(name, { 1: string('key'), 2: string('value') });
export const quantityMap = (name: string) =>
  field('map')(name, { 1: string('key'), 2: inline({ 1: string('value') }) });
