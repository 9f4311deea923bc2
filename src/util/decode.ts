import { transcode } from 'node:buffer';

/** Bytes that are not text. The message is a clause to follow the file's name: "config.yaml is gzip-compressed; …". */
export class DecodeError extends Error {}

const SIGNATURES: [bytes: number[], clause: string][] = [
  [[0x1f, 0x8b], 'is gzip-compressed; unpack it first'],
  [[0x50, 0x4b, 0x03, 0x04], 'is a zip archive or an office document, not plain text'],
  [[0x7b, 0x5c, 0x72, 0x74, 0x66], 'is rich text (RTF); save it as plain text'],
  [[0x25, 0x50, 0x44, 0x46], 'is a PDF, not plain text'],
  [[0xff, 0xfe, 0x00, 0x00], 'is UTF-32; save it as UTF-8'],
];

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EACCES: 'may not be read by this user',
  EISDIR: 'is a folder, not a file',
};

/** Why a file could not be read or decoded, as a clause to follow its name. */
export function fileProblem(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return error instanceof DecodeError ? message : (FILE_PROBLEMS[code] ?? `cannot be read (${code || message})`);
}

const startsWith = (bytes: Uint8Array, prefix: number[]) => prefix.every((byte, index) => bytes[index] === byte);

/** Without a byte order mark, UTF-16 shows in the zero half of the first ASCII characters. */
function encodingOf(bytes: Uint8Array): string {
  if (startsWith(bytes, [0xff, 0xfe]) || (bytes[0] && bytes[1] === 0)) return 'utf-16le';
  if (startsWith(bytes, [0xfe, 0xff]) || (bytes[0] === 0 && bytes[1])) return 'utf-16be';
  return 'utf-8';
}

function decodeBytes(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (encoding !== 'utf-8') throw new DecodeError('is neither UTF-8 nor complete UTF-16 text');
    // What Windows editors save as "ANSI".
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

/** A text file as editors and shells save it, UTF-16 from PowerShell included: with LF line ends and no byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const signature = SIGNATURES.find(([prefix]) => startsWith(bytes, prefix));
  if (signature) throw new DecodeError(signature[1]);
  const text = decodeBytes(bytes);
  if (text.includes('\0')) throw new DecodeError('is binary data, not text');
  // Files joined with `cat` keep a mark where each began.
  return text.replace(/\r\n?/g, '\n').replace(/^\ufeff+/gm, '');
}

/** For a file that is too large to be one string: its bytes as UTF-8, without a byte order mark. */
export function toUtf8(bytes: Buffer): Buffer {
  // Refuses archives and other binary files.
  decodeText(bytes.subarray(0, 64));
  const encoding = encodingOf(bytes);
  const utf8 =
    encoding === 'utf-8' ? bytes : transcode(encoding === 'utf-16be' ? bytes.swap16() : bytes, 'utf16le', 'utf8');
  return startsWith(utf8, [0xef, 0xbb, 0xbf]) ? utf8.subarray(3) : utf8;
}
