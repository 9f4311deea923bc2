import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { decodeText } from '../../src/util/decode.js';

const TEXT = 'name: café\nkind: Pod\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('decodeText', () => {
  test.each([
    ['UTF-8', Buffer.from(TEXT)],
    ['a byte order mark', Buffer.from(`\ufeff${TEXT}`)],
    ['a mark in the middle, from cat', Buffer.from(TEXT.replace('\nkind', '\n\ufeffkind'))],
    ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
    ['CR alone', Buffer.from(TEXT.replaceAll('\n', '\r'))],
    ['UTF-16 from PowerShell', utf16(`\ufeff${TEXT.replaceAll('\n', '\r\n')}`)],
    ['UTF-16 without a mark', utf16(TEXT)],
    ['big-endian UTF-16', utf16(`\ufeff${TEXT}`).swap16()],
    ['Windows ANSI', Buffer.from(TEXT, 'latin1')],
  ])('reads %s', (_, bytes) => expect(decodeText(bytes)).toBe(TEXT));

  test.each([
    [gzipSync(TEXT), /gzip/],
    [Buffer.from('{\\rtf1 name}'), /rich text/],
    [Buffer.from('abc\0def'), /binary/],
    [utf16(`\ufeff${TEXT}`).subarray(0, -1), /complete UTF-16/],
  ])('names what is no text (%#)', (bytes, cause) => expect(() => decodeText(bytes)).toThrow(cause));
});
