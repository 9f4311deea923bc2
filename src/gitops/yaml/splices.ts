import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  stringify,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { isBlank, isCollection as isNested } from '../values.js';

export type Parent = YAMLMap | YAMLSeq;

/** Text that is written as it is. */
export class Verbatim {
  constructor(readonly text: string) {}
}

const needsLines = (value: unknown) => isNested(value) && !(value instanceof Verbatim) && !isBlank(value);
const startOf = (node: unknown): number => (isPair(node) ? startOf(node.key) : ((node as Node).range?.[0] ?? 0));

/** Cuts and inserts text at the places of a parsed document, in the style of what is there. Each method gives the new text. */
export class Splices {
  readonly #eol: string;
  readonly #isJson: boolean;
  #indent = 2;
  #indentSeq = true;

  constructor(
    private readonly text: string,
    private readonly document: Document.Parsed,
  ) {
    this.#eol = /\r?\n/.exec(text)?.[0] ?? '\n';
    this.#isJson = /^\s*[{[]\s*\{?\s*"/.test(text.slice(document.contents?.range[0]));
    visit(document, {
      Pair: (_, { key, value }) => {
        if (!isCollection(value) || value.flow) return;
        const step = this.#column(startOf(value)) - this.#column(startOf(key));
        if (isSeq(value)) this.#indentSeq = step > 0;
        else if (step > 0) this.#indent = step;
      },
    });
  }

  /** For a document that holds nothing, or only `{}`. */
  fill(value: unknown): string {
    const { contents, range } = this.document;
    const lines = this.#lines(value).join(this.#eol);
    if (contents && contents.range[1] > contents.range[0])
      return this.#cut(contents.range[0], contents.range[1], lines);
    const before = this.text.slice(0, range[2]);
    return before + (/(^\ufeff?|\n)$/.test(before) ? '' : this.#eol) + lines + this.#eol + this.text.slice(range[2]);
  }

  add(map: YAMLMap, key: string, value: unknown): string {
    if (map.flow)
      return this.#addInFlow(map, map.items.length, `${this.#inline(key, true)}: ${this.#inline(value, true)}`);
    return this.#addLines(this.#endOf(map), this.#lines({ [key]: value }), this.#column(startOf(map)));
  }

  insert(list: YAMLSeq, index: number, value: unknown): string {
    if (list.flow) return this.#addInFlow(list, index, this.#inline(value, true));
    const [lines, column] = [this.#lines([value]), this.#column(startOf(list))];
    if (index > 0) return this.#addLines(this.#endOf(list.items[index - 1]), lines, column);
    return this.#cut(startOf(list), startOf(list), [...lines, ''].join(this.#eol + ' '.repeat(column)));
  }

  rename(map: YAMLMap, index: number, key: string): string {
    const old = map.items[index]?.key;
    return this.#cut(startOf(old), this.#endOf(old), this.#inline(key, map.flow, old));
  }

  /** Not for the only item. */
  remove(parent: Parent, index: number): string {
    const [start, end] = [this.#itemStart(parent, index), this.#endOf(parent.items[index])];
    const isLast = index === parent.items.length - 1;
    const startsLine = this.text.slice(this.#lineStart(start), start).trim() === '';
    if (parent.flow && isLast) return this.#cut(this.#endOf(parent.items[index - 1]), end, '');
    if (parent.flow || !startsLine) return this.#cut(start, this.#itemStart(parent, index + 1), '');
    if (this.#lineStart(start) === 0) return this.#cut(start, this.#lineEnd(end) + this.#eol.length, '');
    return this.#cut(this.#lineEnd(this.#lineStart(start) - 2), this.#lineEnd(end), '');
  }

  replace(parent: Parent, index: number, value: unknown): string {
    const item = parent.items[index];
    const old = isPair(item) ? item.value : item;
    const [start, end] = [startOf(old), this.#endOf(old)];
    const column = this.#column(this.#itemStart(parent, index));
    const endsAlike =
      isScalar(old) && typeof value === 'string' && String(old.value).endsWith('\n') === value.endsWith('\n');
    if (endsAlike && old.type === 'BLOCK_LITERAL' && value.trim()) {
      return this.#replaceBlockText(start, end, value, column + this.#indent);
    }
    const hasLines = isCollection(old) && !old.flow;
    const staysInFlow = parent.flow || (isCollection(old) && old.flow && old.items.length > 0);
    const isInline = staysInFlow || (!needsLines(value) && !(typeof value === 'string' && value.includes('\n')));
    if (isInline && !hasLines && end > start) return this.#cut(start, end, this.#inline(value, staysInFlow, old));
    if (!isPair(item)) {
      const lines = isInline ? [this.#inline(value, parent.flow)] : this.#lines(value);
      return this.#cut(start, end, lines.join(this.#eol + ' '.repeat(this.#column(start))));
    }
    // What follows the colon goes, but for an anchor and a comment.
    const keyEnd = this.#endOf(item.key);
    const colon = keyEnd + (/^\s*:([ \t]+&\S+)?/.exec(this.text.slice(keyEnd))?.[0].length ?? 0);
    const [header = '', ...body] = isInline ? [`_: ${this.#inline(value, parent.flow)}`] : this.#lines({ _: value });
    const comment = this.text.slice(hasLines || end <= start ? colon : end, this.#lineEnd(hasLines ? colon : end));
    const lines = body.map((line) => this.#eol + (line && ' '.repeat(column) + line));
    return this.#cut(colon, this.#lineEnd(Math.max(end, colon)), header.slice(2) + comment + lines.join(''));
  }

  #replaceBlockText(start: number, end: number, value: string, usualIndent: number): string {
    const header = this.#lineEnd(start);
    const indent = /\n( +)\S/.exec(this.text.slice(header, end))?.[1] ?? ' '.repeat(usualIndent);
    const lines = value.replace(/\n+$/, '').split('\n');
    return this.#cut(header, this.#lineEnd(end), lines.map((line) => this.#eol + (line && indent + line)).join(''));
  }

  #addInFlow(parent: Parent, index: number, item: string): string {
    if (parent.items.length === 0) return this.#cut(startOf(parent) + 1, startOf(parent) + 1, item);
    const first = this.#itemStart(parent, 0);
    const lead = this.text.slice(this.#lineStart(first), first);
    const gap = lead.trim() === '' ? this.#eol + lead : ' ';
    if (index === 0) return this.#cut(first, first, `${item},${gap}`);
    const end = this.#endOf(parent.items[index - 1]);
    return this.#cut(end, end, `,${gap}${item}`);
  }

  #addLines(after: number, lines: readonly string[], column: number): string {
    const end = this.#lineEnd(after);
    // The line above keeps its own ending, even in a file that mixes them.
    const ending = /^\r?\n/.exec(this.text.slice(end, end + 2))?.[0] ?? '';
    const added = lines.map((line) => line && ' '.repeat(column) + line).join(this.#eol);
    return this.#cut(end, end + ending.length, (ending || this.#eol) + added + (ending && this.#eol));
  }

  #lines(value: unknown): string[] {
    const options = { indent: this.#indent, indentSeq: this.#indentSeq, aliasDuplicateObjects: false };
    const text = stringify(value, { ...options, lineWidth: 0, compat: 'yaml-1.1' });
    return text.trimEnd().split('\n');
  }

  #inline(value: unknown, inFlow = false, old?: unknown): string {
    if (value instanceof Verbatim) return value.text;
    const quotes = isScalar(old) ? old.type : undefined;
    if (this.#isJson || (typeof value === 'string' && (quotes === 'QUOTE_DOUBLE' || /\p{Cc}/u.test(value)))) {
      return JSON.stringify(value);
    }
    if (typeof value === 'string' && quotes === 'QUOTE_SINGLE') return `'${value.replaceAll("'", "''")}'`;
    const options = { lineWidth: 0, compat: 'yaml-1.1', flowCollectionPadding: false, aliasDuplicateObjects: false };
    if (!inFlow) return stringify(value, options).trimEnd();
    return stringify([value], { ...options, collectionStyle: 'flow' })
      .trimEnd()
      .slice(1, -1);
  }

  #itemStart(parent: Parent, index: number): number {
    const token = parent.srcToken;
    const dash = token?.type === 'block-seq' && token.items[index]?.start.find(({ type }) => type === 'seq-item-ind');
    return dash ? dash.offset : startOf(parent.items[index]);
  }

  /** The end of a node's own text. The parser's range also takes in the comments and blank lines after it. */
  #endOf(node: unknown): number {
    if (isPair(node)) return this.#endOfPair(node);
    if ((isMap(node) || isSeq(node)) && !node.flow) return this.#endOf(node.items.at(-1));
    const [start, end] = (isNode(node) && node.range) || [0, 0];
    return start + this.text.slice(start, end).trimEnd().length;
  }

  #endOfPair({ key, value }: Pair): number {
    return this.#endOf(value) > startOf(value ?? key) ? this.#endOf(value) : this.#endOf(key) + 1;
  }

  #lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
  }

  #lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  #column(offset: number): number {
    return this.text.slice(this.#lineStart(offset), offset).replace('\ufeff', '').length;
  }

  #cut(start: number, end: number, inserted: string): string {
    return this.text.slice(0, start) + inserted + this.text.slice(end);
  }
}
