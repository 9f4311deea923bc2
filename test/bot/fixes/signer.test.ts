import { expect, test } from 'vitest';
import { z } from 'zod';
import { Signer } from '../../../src/bot/fixes/signer.js';

const signer = new Signer('one secret');
const stranger = new Signer('another secret');
const value = { user: 'U1', password: 'hunter2' };

test('a signature holds only for its body, purpose and secret', () => {
  const signed = signer.sign('apply', value);
  expect(signer.verify('apply', signed, z.unknown())).toEqual(value);
  expect(signer.verify('undo', signed, z.unknown())).toBeUndefined();
  expect(stranger.verify('apply', signed, z.unknown())).toBeUndefined();
  expect(signer.verify('apply', { ...signed, body: signed.body.replace('U1', 'U2') }, z.unknown())).toBeUndefined();
  expect(signer.verify('apply', { ...signed, signature: '' }, z.unknown())).toBeUndefined();
});

test('what is sealed cannot be read, moved or altered', () => {
  const sealed = signer.seal('run/a', value);
  const bytes = Buffer.from(sealed, 'base64');
  expect(signer.unseal('run/a', sealed, z.unknown())).toEqual(value);
  expect(bytes.includes('hunter2')).toBe(false);
  expect(signer.unseal('run/b', sealed, z.unknown())).toBeUndefined();
  expect(stranger.unseal('run/a', sealed, z.unknown())).toBeUndefined();
  for (const index of bytes.keys()) {
    const altered = Buffer.from(bytes.map((byte, position) => (position === index ? byte ^ 1 : byte)));
    expect(signer.unseal('run/a', altered.toString('base64'), z.unknown())).toBeUndefined();
    expect(signer.unseal('run/a', bytes.subarray(0, index).toString('base64'), z.unknown())).toBeUndefined();
  }
});
