import { toUtf8 } from '../../util/decode.js';
import { InputError } from '../api/error.js';
import { endOfString } from '../wire/json-list.js';
import { inMiB, LIMITS } from './limits.js';

/** A part of a file that can be parsed by itself. */
export interface Piece {
  readonly bytes: Buffer;
  /** Starts a sentence about it. */
  readonly label: string;
  /** It holds more items of the list that the piece before began. */
  readonly continues: boolean;
}

/** A document's place in the file. For a list, `batches` are ranges of whole items, in order. */
interface Span {
  readonly start: number;
  end: number;
  readonly batches: [start: number, end: number][];
}

const [NEWLINE, SPACE, QUOTE, HASH, COMMA, DASH, EQUALS] = [0x0a, 0x20, 0x22, 0x23, 0x2c, 0x2d, 0x3d];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

const startsAt = (bytes: Buffer, at: number, text: string) => bytes.toString('latin1', at, at + text.length) === text;
const nextLine = (bytes: Buffer, at: number) => bytes.indexOf(NEWLINE, at) + 1 || bytes.length;

/** Where a container's log ends, if `kubectl cluster-info dump` has printed one here. */
function endOfLog(bytes: Buffer, at: number): number | undefined {
  if (bytes[at] !== EQUALS || !startsAt(bytes, at, '==== START logs')) return undefined;
  const end = bytes.indexOf('==== END logs', at);
  return end < 0 ? bytes.length : nextLine(bytes, end);
}

function jsonSpan(bytes: Buffer, start: number, batchBytes: number): Span {
  const span: Span = { start, end: Number.POSITIVE_INFINITY, batches: [] };
  const itemsDepth = bytes[start] === OPEN_ARRAY ? 1 : 2;
  let [depth, lastString, batchSize] = [0, 0, batchBytes];
  let batchStart: number | undefined;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      lastString = at;
      at = endOfString(bytes, at + 1);
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth === itemsDepth && (depth === 1 || startsAt(bytes, lastString, '"items"'))) {
        batchStart = at + 1;
        // What comes before the items is parsed with each batch, and in a snapshot it can be long.
        batchSize = Math.max(batchBytes, (at - start) / 4);
      }
    } else if (byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth === itemsDepth && batchStart !== undefined && (byte !== COMMA || at - batchStart > batchSize)) {
        span.batches.push([batchStart, at]);
        batchStart = byte === COMMA ? at + 1 : undefined;
      }
      if (byte !== COMMA && --depth === 0) return { ...span, end: at + 1 };
    }
  }
  return span;
}

/** As kubectl prints YAML: a document ends at `---` or at a second `apiVersion`, and `items` is a block at the margin. */
function yamlSpan(bytes: Buffer, start: number, batchBytes: number): Span {
  const span: Span = { start, end: start, batches: [] };
  let hasApiVersion = false;
  let itemMark: string | undefined;
  for (let at = start; at < bytes.length; at = span.end) {
    const batch = itemMark === undefined ? undefined : span.batches.at(-1);
    const isKey = (bytes[at] as number) > SPACE && bytes[at] !== HASH && bytes[at] !== DASH;
    const isApiVersion = isKey && startsAt(bytes, at, 'apiVersion:');
    const isMarker = bytes[at] === DASH && startsAt(bytes, at, '---');
    if (at > start && (isMarker || (isApiVersion && hasApiVersion) || endOfLog(bytes, at))) break;
    hasApiVersion ||= isApiVersion;
    span.end = nextLine(bytes, at);
    if (isKey) {
      itemMark = /^items:[ \r]*\n( *- )/.exec(bytes.toString('latin1', at, at + 30))?.[1];
      if (itemMark) span.batches.push([span.end, span.end]);
    } else if (batch && at - batch[0] > batchBytes && startsAt(bytes, at, itemMark as string))
      span.batches.push([at, span.end]);
    else if (batch) batch[1] = span.end;
  }
  return span;
}

function countLines(bytes: Buffer, from: number, to: number): number {
  let lines = 0;
  for (let at = nextLine(bytes, from); at <= to && at < bytes.length; at = nextLine(bytes, at)) lines++;
  return lines;
}

/** An upper bound. A parsed value can take twenty times the room of its text, so size alone is no limit. */
function countValues(bytes: Buffer): number {
  let values = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    const isItem = byte === DASH && (bytes[at + 1] as number) <= SPACE;
    if (
      byte === COMMA ||
      byte === OPEN_OBJECT ||
      byte === OPEN_ARRAY ||
      isItem ||
      (byte === NEWLINE && bytes[at - 1] !== COMMA)
    )
      values++;
  }
  return values;
}

function checked(piece: Piece): Piece {
  const { bytes, label } = piece;
  if (
    bytes.length <= LIMITS.pieceBytes &&
    (bytes.length <= LIMITS.pieceValues || countValues(bytes) <= LIMITS.pieceValues)
  )
    return piece;
  const limits = `${inMiB(LIMITS.pieceBytes)} or ${LIMITS.pieceValues.toLocaleString('en')} values`;
  throw new InputError(`${label} has one document over the limit of ${limits}, which is not a list of objects.`);
}

/** A small file is one piece. A large one is cut into its documents, and a long list into shorter lists. */
export function* piecesOf(label: string, file: Buffer, uncutBytes = LIMITS.uncutBytes): Generator<Piece> {
  if (file.length <= uncutBytes) return yield checked({ bytes: file, label, continues: false });
  const bytes = toUtf8(file);
  const batchBytes = uncutBytes / 8;
  let [line, lineAt] = [1, 0];
  const piece = (at: number, continues: boolean, ...ranges: [number, number][]): Piece => {
    [line, lineAt] = [line + countLines(bytes, lineAt, at), at];
    const where = `${label}, in the part from line ${line},`;
    return checked({ bytes: Buffer.concat(ranges.map((range) => bytes.subarray(...range))), label: where, continues });
  };
  for (let at = 0; at < bytes.length; ) {
    const logEnd = endOfLog(bytes, at);
    if (logEnd) {
      // Only the end of a log is ever quoted.
      const heading = nextLine(bytes, at);
      yield piece(at, false, [at, heading], [Math.max(heading, logEnd - batchBytes), logEnd]);
      at = logEnd;
    } else if ((bytes[at] as number) <= SPACE) at++;
    else {
      const isJson = bytes[at] === OPEN_OBJECT || bytes[at] === OPEN_ARRAY;
      const { start, end, batches } = (isJson ? jsonSpan : yamlSpan)(bytes, at, batchBytes);
      if (end > bytes.length)
        throw new InputError(`${label} is not valid JSON: it ends too early, so it may have been cut short.`);
      const [itemsStart, itemsEnd] = [batches[0]?.[0] ?? end, batches.at(-1)?.[1] ?? end];
      if (batches.length === 0) yield piece(start, false, [start, end]);
      for (const [index, batch] of batches.entries()) {
        yield piece(index === 0 ? start : batch[0], index > 0, [start, itemsStart], batch, [itemsEnd, end]);
      }
      at = end;
    }
  }
}
