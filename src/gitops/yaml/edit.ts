import { isDeepStrictEqual as equal } from 'node:util';
import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  parseAllDocuments,
  parseDocument,
  type YAMLMap,
} from 'yaml';
import { isRecord, type Path, valueAt } from '../../model/difference.js';
import { say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import { formatPath, isBlank, isCollection, withValue } from '../values.js';
import { documentsIn } from './read.js';
import { type Parent, Splices, Verbatim } from './splices.js';

/** Where a value comes through an alias: change it at its anchor, for all that use it, or only here. */
export type AliasPolicy = 'anchor' | 'here';

const OPTIONS = { merge: true, uniqueKeys: false, keepSourceTokens: true, strict: false };

/** Of duplicate keys the last counts. */
const indexOfKey = (map: YAMLMap, key: string | number) =>
  map.items.findLastIndex((pair) => isScalar(pair.key) && String(pair.key.source ?? pair.key.value) === String(key));

/** Unlike `valueAt`, tells a null from an absent field. */
function exactlyAt(root: unknown, path: Path): unknown {
  const [parent, key] = [valueAt(root, path.slice(0, -1)), path.at(-1)];
  if (key === undefined) return root;
  return isCollection(parent) && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;
}

class Editor {
  constructor(
    public text: string,
    private readonly index: number,
    private readonly aliases: AliasPolicy,
  ) {}

  /** Descends as far as the old and new values have the same shape, so that what they share is not touched. */
  set(path: Path, old: unknown, value: unknown): void {
    if (equal(old, value)) return;
    if (isBlank(old) || isBlank(value)) this.#put(path, value);
    else if (isRecord(old) && isRecord(value)) this.#setFields(path, old, value);
    else if (Array.isArray(old) && Array.isArray(value)) this.#setItems(path, old, value);
    else this.#put(path, typeof old === 'number' && String(Number(value)) === value ? Number(value) : value);
  }

  #setFields(path: Path, old: Record<string, unknown>, value: Record<string, unknown>): void {
    const only = (a: object, b: object) => Object.keys(a).filter((key) => !Object.hasOwn(b, key));
    const [gone, added] = [only(old, value), only(value, old)];
    const [from = '', to = ''] = [gone[0], added[0]];
    if (gone.length === 1 && added.length === 1 && !isCollection(old[from]) && this.#rename(path, from, to)) {
      const { [from]: moved, ...others } = old;
      this.set(path, { ...others, [to]: moved }, value);
      return;
    }
    for (const key of [...Object.keys(value), ...gone]) {
      this.set([...path, key], exactlyAt(old, [key]), exactlyAt(value, [key]));
    }
  }

  #setItems(path: Path, old: unknown[], value: unknown[]): void {
    const shorter = Math.min(old.length, value.length);
    let tail = 0;
    while (tail < shorter && equal(old.at(-1 - tail), value.at(-1 - tail))) tail++;
    const paired = shorter - tail;
    for (let index = 0; index < paired; index++) this.set([...path, index], old[index], value[index]);
    for (let index = old.length - tail - 1; index >= paired; index--) this.#put([...path, index], undefined);
    for (let index = paired; index < value.length - tail; index++) this.#put([...path, index], value[index], true);
  }

  #parse(): Document.Parsed {
    return parseAllDocuments(this.text, OPTIONS)[this.index] ?? parseDocument(this.text, OPTIONS);
  }

  #rename(path: Path, from: string, to: string): boolean {
    const document = this.#parse();
    const map = path.length > 0 ? document.getIn(path, true) : document.contents;
    if (!isMap(map) || indexOfKey(map, from) < 0) return false;
    this.text = new Splices(this.text, document).rename(map, indexOfKey(map, from), to);
    return true;
  }

  /** The map that has the key itself, or gives it through `<<`. */
  #holderOf(map: YAMLMap, key: string | number, document: Document): YAMLMap | undefined {
    if (indexOfKey(map, key) >= 0) return map;
    const merged = map.items[indexOfKey(map, '<<')]?.value;
    return (isSeq(merged) ? merged.items : [merged])
      .map((node) => (isAlias(node) ? node.resolve(document) : node))
      .map((node) => (isMap(node) ? this.#holderOf(node, key, document) : undefined))
      .find(Boolean);
  }

  #put(path: Path, value: unknown, inserts = false): void {
    const document = this.#parse();
    const splices = new Splices(this.text, document);
    const held = (depth: number) => valueAt(documentsIn(this.text)[this.index], path.slice(0, depth));
    let node: unknown = document.contents;
    if (path.length === 0 && isMap(node) && node.items.length > 0) throw unwritable(path);
    if (path.length === 0 || !(isMap(node) || isSeq(node)) || node.items.length === 0) {
      this.text = splices.fill(withValue(undefined, path, value));
      return;
    }
    for (const [depth, key] of path.entries()) {
      const rest = path.slice(depth + 1);
      const own = node as Parent;
      const parent: Parent = (isMap(own) && this.aliases === 'anchor' && this.#holderOf(own, key, document)) || own;
      const index = isMap(parent) ? indexOfKey(parent, key) : Number(key);
      if (isSeq(parent) && rest.length === 0 && inserts) this.text = splices.insert(parent, index, value);
      else if (isMap(parent) && index < 0) {
        if (rest.length === 0 && value === undefined) throw unwritable(path);
        this.text = splices.add(parent, String(key), withValue(held(depth + 1), rest, value));
      } else if (rest.length === 0 && value === undefined) {
        if (parent.items.length > 1) this.text = splices.remove(parent, index);
        else this.#put(path.slice(0, -1), isMap(parent) ? {} : []);
      } else {
        node = isMap(parent) ? parent.items[index]?.value : parent.items[index];
        if (isAlias(node) && this.aliases === 'anchor') {
          const anchor = pathOf(node.resolve(document), document.contents);
          if (!anchor) throw unwritable(path);
          this.#put([...anchor, ...rest], value, inserts);
        } else if (isAlias(node) && rest.length > 0) {
          const copy = held(depth + 1);
          const merges = isRecord(copy) && !(rest.length === 1 && value === undefined);
          this.#unshare(splices, parent, index, merges ? node.source : undefined, copy);
          this.#put(path, value, inserts);
        } else if (rest.length > 0 && (isMap(node) || isSeq(node)) && node.items.length > 0) continue;
        else this.text = splices.replace(parent, index, withValue(undefined, rest, value));
      }
      return;
    }
  }

  /** Puts a value of its own in an alias's place: for a map, one that merges the anchor in. */
  #unshare(splices: Splices, parent: Parent, index: number, anchor: string | undefined, copy: unknown): void {
    const placeholder = 'why-pending-merge';
    if (anchor && parent.flow) this.text = splices.replace(parent, index, new Verbatim(`{<<: *${anchor}}`));
    else this.text = splices.replace(parent, index, anchor ? { [placeholder]: 0 } : copy);
    this.text = this.text.replace(`${placeholder}: 0`, () => `<<: *${anchor}`);
  }
}

function pathOf(target: Node | undefined, node: unknown): Path | undefined {
  if (node === target) return [];
  const children = isMap(node)
    ? node.items.map(({ key, value }) => [isScalar(key) ? String(key.source) : '', value] as const)
    : [...(isSeq(node) ? node.items : []).entries()];
  for (const [key, child] of children) {
    const below = pathOf(target, child);
    if (below) return [key, ...below];
  }
  return undefined;
}

const unwritable = (path: Path) =>
  new GitOpsError(say`${formatPath(path)} cannot be changed without rewriting the lines around it.`);

/**
 * The text with one value changed, or removed for undefined. Only the lines of what differs are touched.
 * The path starts with the document's number.
 */
export function editYaml(
  text: string,
  [index, ...path]: Path,
  value: unknown,
  aliases: AliasPolicy = 'anchor',
): string {
  const editor = new Editor(text, Number(index), aliases);
  editor.set(path, exactlyAt(documentsIn(text)[Number(index)], path), value);
  if (editor.text !== text && documentsIn(editor.text).length < Math.max(1, documentsIn(text).length)) {
    throw unwritable(path);
  }
  return editor.text;
}
