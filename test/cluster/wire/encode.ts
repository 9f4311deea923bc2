const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);

/** A length-prefixed protobuf field. */
export function field(number, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);
}

const pod = (name) => field(2, field(1, field(1, name), field(17, 'x'.repeat(200))), field(2, field(10, 'n1')));

/** A list of encoded items, at resource version 42. */
export function listOf(items, token = '') {
  const list = field(2, field(1, field(2, '42'), field(3, token)), ...items);
  return Buffer.concat([Buffer.from('k8s\0'), field(1, field(1, 'v1')), list]);
}

/** A page of pods on node `n1`. */
export const podPage = (names, token = '') => listOf(names.map(pod), token);

export function decode(decoder, bytes, chunkSize) {
  const items = [];
  for (let at = 0; at < bytes.length; at += chunkSize) items.push(...decoder.push(bytes.subarray(at, at + chunkSize)));
  return { items, metadata: decoder.end() };
}
