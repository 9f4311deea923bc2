import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonListDecoder } from '../../../src/cluster/wire/json-list.js';
import { MAX_ITEM_BYTES } from '../../../src/cluster/wire/list.js';
import { POD_SCHEMA } from '../../../src/cluster/wire/pod-schema.js';
import { ProtobufListDecoder } from '../../../src/cluster/wire/protobuf-list.js';
import { damaged, fuzz } from '../../support/fuzz.js';
import { decode, field, listOf } from './encode.js';

const chunkSize = fc.integer({ min: 1, max: 64 });
const protobuf = (bytes, size) => decode(new ProtobufListDecoder(POD_SCHEMA), bytes, size);
const json = (bytes, size) => decode(new JsonListDecoder(), bytes, size);

/** A decoder may refuse input only with the errors of a parser. */
function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError || error instanceof SyntaxError) return 'refused';
    throw error;
  }
}

/** Few and similar words, so that neighbouring pods often have the same bytes, or nearly. */
const word = fc.constantFrom('a', 'b', 'aa', 'ab', 'aab', 'abb', 'é');
const map = fc.dictionary(word, word, { minKeys: 1, maxKeys: 2, noNullPrototype: true });
const container = fc.record({ name: word, resources: fc.record({ requests: map }) }, { requiredKeys: ['name'] });
const pods = fc.array(
  fc.record({
    metadata: fc.record({ name: word, labels: map }, { requiredKeys: ['name'] }),
    spec: fc.record({ containers: fc.array(container, { minLength: 1, maxLength: 2 }), nodeName: word }),
  }),
);

const entries = (number, values = {}, wrap = (value) => value) =>
  Object.entries(values).map(([key, value]) => field(number, field(1, key), field(2, wrap(value))));
const encodeContainer = ({ name, resources }) =>
  field(
    2,
    field(1, name),
    field(7, 'unread'),
    resources ? field(8, ...entries(2, resources.requests, (text) => field(1, text))) : '',
  );
const encodePod = ({ metadata, spec }) =>
  field(
    2,
    field(1, field(1, metadata.name), ...entries(11, metadata.labels)),
    field(2, ...spec.containers.map(encodeContainer), field(10, spec.nodeName)),
  );
const encode = (items) => listOf(items.map(encodePod));

test('protobuf decodes to what was encoded, whatever came before', () => {
  fuzz(
    fc.property(damaged(pods.map(encode)), pods, chunkSize, (before, items, size) => {
      unlessRefused(() => protobuf(before, size));
      expect(protobuf(encode(items), size).items).toEqual(items);
    }),
  );
});

test('damaged protobuf is refused or decoded alike, wherever the chunks end', () => {
  fuzz(
    fc.property(damaged(pods.map(encode)), chunkSize, (bytes, size) => {
      expect(unlessRefused(() => protobuf(bytes, size))).toEqual(unlessRefused(() => protobuf(bytes, 1e6)));
    }),
  );
});

test('a damaged JSON list is refused, or decodes as JSON.parse does', () => {
  const lists = pods.map((items) => Buffer.from(JSON.stringify({ metadata: { continue: '\\"]' }, items })));
  fuzz(
    fc.property(damaged(lists), chunkSize, (bytes, size) => {
      const decoded = unlessRefused(() => json(bytes, size));
      if (decoded === 'refused') return;
      const { items, metadata = {} } = JSON.parse(bytes.toString());
      expect(decoded).toEqual({ items: items ?? [], metadata });
    }),
  );
});

test('an endless item is refused before it is buffered whole', () => {
  const filler = Buffer.alloc(MAX_ITEM_BYTES, 'a');
  expect(() => json(Buffer.concat([Buffer.from('{"items":[{"a":"'), filler]), 2 ** 20)).toThrow(/too large/);
  expect(() => protobuf(listOf([field(2, filler, 'a')]).subarray(0, 100), 100)).toThrow(/too large/);
});
