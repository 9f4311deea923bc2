import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { JsonListDecoder } from '../../../src/cluster/wire/json-list.js';
import { POD_SCHEMA } from '../../../src/cluster/wire/pod-schema.js';
import { ProtobufListDecoder } from '../../../src/cluster/wire/protobuf-list.js';
import { fuzz } from '../../support/fuzz.js';
import { decode, field, podPage } from './encode.js';

describe('a JSON list', () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', 'é', '😀', 'a') });
  const item = fc.record({ text: awkward, nested: fc.array(fc.dictionary(awkward, awkward), { maxLength: 3 }) });

  test('decodes as JSON.parse does, wherever the chunks end', () => {
    const property = fc.property(
      fc.array(item),
      awkward,
      fc.integer({ min: 1, max: 50 }),
      fc.boolean(),
      (items, token, size, itemsFirst) => {
        const metadata = { continue: token };
        const json = itemsFirst ? JSON.stringify({ items, metadata }) : JSON.stringify({ metadata, items }, null, 1);
        expect(decode(new JsonListDecoder(), Buffer.from(json), size)).toEqual(JSON.parse(json));
      },
    );
    fuzz(property);
  });

  test('is refused when it is cut short anywhere', () => {
    const bytes = Buffer.from(JSON.stringify({ metadata: {}, items: [{ a: '}' }, { b: [1] }] }));
    for (let length = 0; length < bytes.length; length++) {
      expect(() => decode(new JsonListDecoder(), bytes.subarray(0, length), 7)).toThrow();
    }
  });

  test.each(['<html>Sign in</html>', '{"kind":"Status"}', '{"items":[1]}'])('is not %s', (text) => {
    expect(() => decode(new JsonListDecoder(), Buffer.from(text), 100)).toThrow();
  });
});

describe('a protobuf list', () => {
  const bytes = podPage(['a', 'é'], 'next');

  test.each([1, 2, 3, 50, 1000])('decodes the chosen fields in chunks of %i', (size) => {
    expect(decode(new ProtobufListDecoder(POD_SCHEMA), Buffer.concat([bytes, field(3), field(4)]), size)).toEqual({
      items: ['a', 'é'].map((name) => ({ metadata: { name }, spec: { nodeName: 'n1' } })),
      metadata: { resourceVersion: '42', continue: 'next' },
    });
  });

  test('is refused when it is cut short anywhere', () => {
    for (let length = 0; length < bytes.length; length++) {
      expect(() => decode(new ProtobufListDecoder(POD_SCHEMA), bytes.subarray(0, length), 64)).toThrow();
    }
  });
});
