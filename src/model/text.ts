import type { RawObject } from './raw.js';
import { keyOf, type ObjectRef, refOf } from './reference.js';

export type TextPart =
  | string
  /** A name or value from the cluster. */
  | { readonly literal: string }
  | { readonly object: ObjectRef; readonly withKind: boolean }
  /** Free text that another program wrote. */
  | { readonly quoted: string }
  /** Something that only a viewer of that namespace may read. */
  | { readonly namespace: string; readonly text: Text; readonly traceless?: boolean };

/**
 * A sentence that still knows which of its words came from the cluster, and from which namespace. That is what lets
 * one finding be shown to viewers with different rights, and keeps cluster text from ever acting as markup.
 */
export class Text {
  constructor(readonly parts: readonly TextPart[]) {}
}

type Value = string | number | bigint | Text;

function partsOf(value: Value): readonly TextPart[] {
  if (value instanceof Text) return value.parts;
  return typeof value === 'string' ? [{ literal: value }] : [String(value)];
}

/** A template tag. An interpolated string is cluster data and is set in backticks; wrap our own words in `plain`. */
export function say(strings: TemplateStringsArray, ...values: Value[]): Text {
  return new Text(
    strings.flatMap((words, index) => [words, ...(index < values.length ? partsOf(values[index] ?? '') : [])]),
  );
}

/** Our own words, or figures that we formatted. Never cluster text. */
export function plain(words: string): Text {
  return new Text([words]);
}

export const NOTHING = new Text([]);

/** An object as `namespace/name`. Always name objects through this or `kinded`, so that they can be withheld. */
export function named(object: ObjectRef | RawObject): Text {
  return new Text([{ object: refOf(object), withKind: false }]);
}

/** An object as Kind `namespace/name`. */
export function kinded(object: ObjectRef | RawObject): Text {
  return new Text([{ object: refOf(object), withKind: true }]);
}

export function quote(message: string): Text {
  return new Text([{ quoted: message }]);
}

/** Marks text as being about a namespace, where no named object in it shows that. */
export function within(namespace: string | undefined, text: Text): Text {
  return namespace ? new Text([{ namespace, text }]) : text;
}

/** Like `within`, but a viewer who may not see the namespace gets no placeholder either. */
export function onlyFor(namespace: string, text: Text): Text {
  return new Text([{ namespace, text, traceless: true }]);
}

export function join(items: readonly Value[], separator: string): Text {
  return new Text(items.flatMap((item, index) => (index > 0 ? [separator, ...partsOf(item)] : partsOf(item))));
}

/** "a, b and c"; past `most` items, "a, b and 4 more". */
export function list(items: readonly Value[], most = 5, conjunction = 'and'): Text {
  const shown = items.length > most ? [...items.slice(0, most), plain(`${items.length - most} more`)] : items;
  const last = shown.at(-1);
  if (last === undefined || shown.length === 1) return join(shown, '');
  return join([join(shown.slice(0, -1), ', '), last], ` ${conjunction} `);
}

/** The word that agrees with a number. */
export function agree(amount: number | bigint, one: string, many: string): Text {
  return plain(Number(amount) === 1 ? one : many);
}

/** "12,500". Locale data takes tens of milliseconds to load, and whole numbers do not need it. */
export function figureOf(amount: number | bigint): string {
  const digits = String(amount);
  return /^\d+$/.test(digits) ? digits.replace(/\B(?=(\d{3})+$)/g, ',') : amount.toLocaleString('en-US');
}

/** "1 node", "3 nodes". */
export function count(amount: number | bigint, one: string, many = `${one}s`): Text {
  return say`${plain(figureOf(amount))} ${agree(amount, one, many)}`;
}

/** "the one node", "the 3 nodes". */
export function the(amount: number, one: string): Text {
  return amount === 1 ? plain(`the one ${one}`) : say`the ${count(amount, one)}`;
}

/** "the only node", "both nodes", "all 3 nodes". */
export function every(amount: number, one: string): Text {
  if (amount === 1) return plain(`the only ${one}`);
  return amount === 2 ? plain(`both ${one}s`) : say`all ${count(amount, one)}`;
}

const TIME_UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** "14 minutes". A unit is used from two of it upwards, so that rounding down hides less than half. */
export function duration(milliseconds: number): Text {
  const [unit, length] = TIME_UNITS.find(([, length]) => milliseconds >= 2 * length) ?? ['second', 1000];
  return count(Math.max(0, Math.floor(milliseconds / length)), unit);
}

/** What one reader may learn. */
export interface Viewer {
  canSee(namespace: string): boolean;
  /** Takes out of another program's message whatever this reader may not learn. */
  scrub(message: string): string;
}

export const SEES_EVERYTHING: Viewer = { canSee: () => true, scrub: (message) => message };

/** Stands in for text about a namespace that the viewer may not see. */
export const ELSEWHERE = '(in another namespace)';

const MAX_QUOTE = 220;
const MAX_LITERAL = 160;

export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const cut = text.slice(0, most - 2).replace(/[\ud800-\udbff]$/, '');
  return cut.split('`').length % 2 === 0 ? `${cut}…\`` : `${cut}…`;
}

/** Programs wrap an error in layers of context and put the reason last, so a long message loses its middle. */
function shortenQuotation(message: string): string {
  if (message.length <= MAX_QUOTE) return message;
  const start = shorten(message, MAX_QUOTE / 4);
  return start + message.slice(start.length - MAX_QUOTE).replace(/^[\udc00-\udfff]/, '');
}

/** One line, free of control characters and of the backticks that our own markup uses. */
export function inert(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/\p{Cf}/gu, '')
    .replaceAll('`', "'");
}

const code = (text: string) => `\`${shorten(inert(text), MAX_LITERAL) || '""'}\``;

function isHidden(part: TextPart, viewer: Viewer): boolean {
  if (typeof part === 'string' || !('object' in part)) return false;
  const namespace = part.object.kind === 'Namespace' ? part.object.name : part.object.namespace;
  return namespace !== undefined && !viewer.canSee(namespace);
}

/** Whether the viewer would be shown less than all of the text. */
export function conceals(text: Text, viewer: Viewer): boolean {
  return text.parts.some((part) =>
    typeof part === 'object' && 'text' in part
      ? !viewer.canSee(part.namespace) || conceals(part.text, viewer)
      : isHidden(part, viewer),
  );
}

/** A sentence that names a hidden object loses its other cluster values too: they probably describe that object. */
export function render(text: Text, viewer: Viewer = SEES_EVERYTHING): string {
  const withheld = text.parts.some((part) => isHidden(part, viewer));
  const words = text.parts.map((part) => {
    if (typeof part === 'string') return part;
    if ('text' in part && viewer.canSee(part.namespace)) return render(part.text, viewer);
    if ('text' in part) return part.traceless ? '' : ELSEWHERE;
    if ('object' in part) {
      const kind = inert(part.object.kind);
      if (isHidden(part, viewer)) return kind === 'Namespace' ? 'another namespace' : `a ${kind} in another namespace`;
      const name = code(keyOf(part.object.namespace, part.object.name));
      return part.withKind ? `${kind} ${name}` : name;
    }
    if (withheld) return '(withheld)';
    return 'literal' in part ? code(part.literal) : `“${shortenQuotation(inert(viewer.scrub(part.quoted)).trim())}”`;
  });
  // A quotation's own full stop gives way to the sentence's.
  return words.join('').replaceAll('.”.', '”.');
}

/** Whether the text names some object along with its kind. */
export function namesKind({ parts }: Text): boolean {
  return parts.some(
    (part) => typeof part === 'object' && ('text' in part ? namesKind(part.text) : 'object' in part && part.withKind),
  );
}

/** The other programs' messages in the text. */
export function quotationsIn({ parts }: Text): string[] {
  return parts.flatMap((part) => {
    if (typeof part === 'string') return [];
    return 'text' in part ? quotationsIn(part.text) : 'quoted' in part ? [part.quoted] : [];
  });
}
