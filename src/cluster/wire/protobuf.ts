/*
 * Decodes chosen fields of Kubernetes' protobuf encoding into the shape that its JSON has. What a schema leaves out is
 * stepped over unread, which no general decoder does, and is why a list of pods costs so little. Replicas are listed
 * together, so a nested field often has the bytes that it had in the item before; it then shares that item's value. What
 * is decoded must therefore not be edited below its top level.
 */

type Decoded = Record<string, unknown>;

interface Field {
  readonly name: string;
  readonly form: 'scalar' | 'list' | 'map' | 'nested' | 'nestedList' | 'inline';
  readonly schema?: MessageSchema;
  /** Reads the value that ends at `end`, or at the end of its varint. */
  readonly read: (reader: Reader, end: number) => unknown;
  /** The bytes that this field had the last time, and their value. */
  readonly last: { bytes: Buffer; start: number; end: number; value: unknown };
}

/** Fields by their number in the .proto file. */
export type MessageSchema = Readonly<Record<number, Field>>;

const VARINT = 0;
const BYTES = 2;

/** Most strings in a pod were in the one before it, and comparing costs far less than decoding. ASCII only. */
const recentStrings = new Array<string>(4093).fill('');

export class Reader {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  /** NaN if the bytes end first. Exact up to 2^53. */
  varint(): number {
    const first = this.bytes[this.at] as number;
    if (first < 0x80) {
      this.at++;
      return first;
    }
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

  message(schema: MessageSchema, end: number, into: Decoded = {}): Decoded {
    while (this.at < end) {
      const start = this.at;
      const tag = this.varint();
      const field = schema[tag >>> 3];
      const next = this.#endOfValue(tag, end);
      if (field?.form === 'inline') this.message(field.schema as MessageSchema, next, into);
      else if (field?.form === 'scalar') {
        const value = field.read(this, next);
        // Go writes out zero values that its JSON omits, so they are dropped here too.
        if (value) into[field.name] = value;
      } else if (field) {
        if (into[field.name] !== undefined) throw new RangeError('The entries of a field are scattered');
        into[field.name] = this.#composite(field, tag, start, end);
        continue;
      }
      this.at = next;
    }
    return into;
  }

  /** Called after a tag. It leaves the reader at the start of the value. */
  #endOfValue(tag: number, limit: number): number {
    const start = this.at;
    const number = this.varint();
    const end = (tag & 7) === BYTES ? this.at + number : this.at;
    if ((tag & 7) === VARINT) this.at = start;
    else if ((tag & 7) !== BYTES) throw new RangeError('A wire type that Kubernetes does not use');
    if (!(end <= limit && number >= 0)) throw new RangeError('A field runs past its message');
    return end;
  }

  #repeats(last: Field['last'], start: number, end: number): boolean {
    const { bytes } = this;
    const length = end - start;
    if (length !== last.end - last.start) return false;
    // A call into Buffer costs as much as comparing this many bytes here, and a name differs within them.
    const head = Math.min(length, 64);
    for (let at = 0; at < head; at++) if (bytes[start + at] !== last.bytes[last.start + at]) return false;
    return head === length || bytes.compare(last.bytes, last.start, last.end, start, end) === 0;
  }

  /** A nested message, list or map. Kubernetes writes the entries of a list or map next to each other. */
  #composite(field: Field, tag: number, start: number, limit: number): unknown {
    const { bytes } = this;
    const { last, form, schema } = field;
    let end = start;
    for (this.at = start; end < limit && this.varint() === tag; this.at = end) end = this.#endOfValue(tag, limit);
    if (!this.#repeats(last, start, end)) {
      const values: unknown[] = [];
      for (this.at = start; this.at < end; ) {
        const next = this.#endOfValue(this.varint(), end);
        values.push(schema ? this.message(schema, next) : field.read(this, next));
        this.at = next;
      }
      last.value = form === 'nested' ? values.at(-1) : form === 'map' ? mapOf(values as MapEntry[]) : values;
      last.bytes = bytes;
      last.start = start;
      last.end = end;
    }
    this.at = end;
    return last.value;
  }
}

type MapEntry = { key?: string; value?: string };

function mapOf(entries: MapEntry[]): Decoded {
  const map: Decoded = {};
  for (const { key = '', value = '' } of entries) map[key] = value;
  return map;
}

const readString: Field['read'] = (reader, end) => (reader.at < end ? reader.string(end) : '');
const field =
  (form: Field['form'], read = readString) =>
  (name: string, schema?: MessageSchema): Field => ({
    name,
    form,
    schema,
    read,
    last: { bytes: Buffer.alloc(0), start: 0, end: 0, value: undefined },
  });

export const string = field('scalar');
export const strings = field('list');
export const int32 = field('scalar', (reader) => reader.int32());
const int64 = field('scalar', (reader) => reader.varint());
export const bool = field('scalar', (reader) => reader.varint() !== 0);
export const nested = field('nested');
export const nestedList = field('nestedList');
/** A message whose fields the JSON has in its parent. */
export const inline = (schema: MessageSchema) => field('inline')('', schema);

const TIME = { 1: int64('seconds') };
let lastTime = { seconds: 0, text: '' };
export const time = field('scalar', (reader, end) => {
  const { seconds = 0 } = reader.message(TIME, end) as { seconds?: number };
  if (seconds !== lastTime.seconds) lastTime = { seconds, text: new Date(seconds * 1000).toJSON() };
  return seconds && lastTime.text;
});

export const stringMap = (name: string) => field('map')(name, { 1: string('key'), 2: string('value') });
export const quantityMap = (name: string) =>
  field('map')(name, { 1: string('key'), 2: inline({ 1: string('value') }) });
