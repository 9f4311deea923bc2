import { stringify } from 'yaml';
import { type Difference, differences, isRecord, type Path, valueAt } from '../../model/difference.js';
import { alike } from '../compare.js';
import type { Goal } from '../goal.js';
import { isBlank, isCollection, listAt, withValue } from '../values.js';
import type { Candidates } from './candidates.js';
import type { KeyWrite } from './stack.js';

/** A way to make the part of the goal at `covers`, and everything below it. */
export interface Way {
  readonly covers: Path;
  readonly writes: readonly KeyWrite[];
}

/** A value for one key, with a marker in it. If the marker comes out at the field, that key reaches the field. */
export interface MarkedValue extends KeyWrite {
  readonly marker: string;
  /** For a probe whose marker is the key's whole value: what the key holds now. */
  readonly replaces?: string;
  /** What to try if it does. */
  readonly ways: readonly Way[];
}

/** Probes that go into one render, as long as that works. */
export interface Round {
  readonly probes: readonly MarkedValue[];
  /** A long shot, not worth taking once some edit works. */
  readonly isCostly?: boolean;
}

const FIRST_NUMBER = 710_000;
const asText = (value: unknown) =>
  isBlank(value) ? '' : stringify(value, { lineWidth: 0, compat: 'yaml-1.1', aliasDuplicateObjects: false });
const shapeOf = (value: unknown) => (Array.isArray(value) ? 'list' : isRecord(value) ? 'map' : 'scalar');

/** Makes the experiments that find the key for one field of the goal. */
export class Probes {
  #count = 0;

  constructor(
    private readonly field: Difference,
    private readonly goal: Goal,
    private readonly candidates: Candidates,
  ) {}

  /** The likeliest first. */
  *rounds(): Generator<Round> {
    const { candidates, goal } = this;
    const { path } = this.field;
    // A key may stand for the field itself, or for any map or list around it.
    const anchors = path.map((_, index) => path.slice(0, path.length - index));
    const named = anchors.filter(
      (at) => typeof at.at(-1) === 'string' && !/^(spec|template|containers)$/.test(String(at.at(-1))),
    );
    const round = (keys: readonly Path[], at: Path, isCostly = false, inText = false): Round => ({
      isCostly,
      probes: keys.flatMap((key) => this.#at(key, at, inText) ?? []),
    });
    const keysFor = (at: Path) => candidates.namedFor(String(at.at(-1))).map((entry) => entry.path);
    yield { probes: this.#byValue() };
    for (const at of named) yield round(candidates.holding(valueAt(goal.rendered, at), at), at);
    for (const at of named) yield round(keysFor(at), at);
    const parts = anchors.filter((at) => !named.includes(at) && !Array.isArray(this.#sample(at)));
    for (const at of parts) yield round(candidates.passedThrough, at, true);
    for (const at of named.toReversed()) yield round(candidates.invented(String(at.at(-1))), at, true);
    for (const at of named) {
      const blank = keysFor(at).filter((key) => isBlank(valueAt(candidates.values, key)));
      if (isCollection(this.#sample(at))) yield round(blank, at, true, true);
    }
    for (const at of [...named.toReversed(), ...parts]) {
      const fitting = candidates.blank.filter(
        ({ value }) => !isCollection(value) || shapeOf(value) === shapeOf(this.#sample(at)),
      );
      yield round(
        fitting.map((entry) => entry.path),
        at,
        true,
      );
    }
  }

  #sample(at: Path): unknown {
    return valueAt(this.goal.wanted, at) ?? valueAt(this.goal.rendered, at);
  }

  /** A number where the field is one, since a template may do sums with it. */
  #marker(): string | number {
    const number = FIRST_NUMBER + this.#count++;
    return typeof this.#sample(this.field.path) === 'number' ? number : `wp${number}x`;
  }

  /** Keys that hold the field's present value, a part of it, such as an image's tag, or text with it inside. */
  #byValue(): MarkedValue[] {
    const { path, before, after } = this.field;
    if (isBlank(before) || isCollection(before)) return [];
    const old = String(before);
    return this.candidates.known.flatMap(({ path: key, value }): MarkedValue[] => {
      if (isBlank(value) || isCollection(value) || typeof value === 'boolean') return [];
      const marker = this.#marker();
      const probe = { key, value: marker, marker: String(marker) };
      const writing = (written: unknown) => [{ covers: path, writes: [{ key, value: written }] }];
      if (alike(value, before, path)) return [{ ...probe, ways: writing(after) }];
      if (after === undefined) return [];
      if (old.includes(String(value))) return [{ ...probe, replaces: String(value), ways: [] }];
      const parts = String(value).split(old);
      if (parts.length === 1 || !String(value).includes(':')) return [];
      const ways = parts
        .slice(1, 6)
        .flatMap((_, index) =>
          writing(`${parts.slice(0, index + 1).join(old)}${after}${parts.slice(index + 1).join(old)}`),
        );
      return [{ ...probe, value: parts.join(String(marker)), ways }];
    });
  }

  /** Tests whether the key stands for the place `at`, which is the field or lies above it. */
  #at(key: Path, at: Path, inText: boolean): MarkedValue | undefined {
    const { path, before, after } = this.field;
    const held = valueAt(this.candidates.values, key);
    const isText = isCollection(this.#sample(at)) && (inText || (typeof held === 'string' && held.includes(':')));
    if (!isText && !isBlank(held) && (shapeOf(held) !== shapeOf(this.#sample(at)) || typeof held === 'boolean'))
      return undefined;
    const rest = path.slice(at.length);
    const marker = this.#marker();
    const own = isText || isBlank(held) ? undefined : held;
    // A list on the way that the key does not hold yet has to be given whole.
    const isWhole =
      isText ||
      rest.some((step, index) => typeof step === 'number' && valueAt(own, rest.slice(0, index + 1)) === undefined);
    const marked = withValue(isWhole ? valueAt(this.goal.rendered, at) : own, rest, this.#marked(marker));
    const wanted = valueAt(this.goal.wanted, at);
    const writes = isText
      ? [{ key, value: asText(wanted) }]
      : differences(own, wanted, key).map((change) => ({ key: change.path, value: change.after }));
    const value = Array.isArray(after) ? changedList(listAt(valueAt(own, rest)), listAt(before), after) : after;
    const narrow = isWhole ? [] : [{ covers: path, writes: [{ key: [...key, ...rest], value }] }];
    const replaces = rest.length === 0 && !isCollection(marked) ? String(held ?? '') : undefined;
    return {
      key,
      value: isText ? asText(marked) : marked,
      marker: String(marker),
      replaces,
      ways: [...narrow, { covers: at, writes }],
    };
  }

  #marked(marker: string | number): unknown {
    const sample = this.#sample(this.field.path);
    if (!Array.isArray(sample)) return isRecord(sample) ? { marker } : marker;
    const item = sample.at(-1);
    if (!isRecord(item)) return [marker];
    // A template may copy an item's fields one by one.
    const label = ['key', 'name', 'topologyKey'].find((name) => name in item) ?? 'key';
    return [{ ...item, [label]: marker }];
  }
}

/** The key's own items, less those that go and with those that come. A template may add others of its own. */
function changedList(own: unknown[], before: unknown[], after: unknown[]): unknown[] {
  const has = (items: unknown[], item: unknown) => items.some((other) => alike(other, item));
  return [
    ...own.filter((item) => has(after, item) || !has(before, item)),
    ...after.filter((item) => !has(before, item)),
  ];
}

/** For a field that is put together from several keys, as an image is: the values that would give the new text. */
export function waysToCompose(rendered: unknown, hits: readonly MarkedValue[], { path, after }: Difference): Way[] {
  const parts = hits.filter(({ replaces }) => replaces !== undefined);
  if (typeof rendered !== 'string' || typeof after !== 'string' || parts.length === 0) return [];
  if (parts.some(({ marker }) => marker === rendered)) return [];
  const literal = (text: string) => text.replace(/[^\w\s]/g, '\\$&');
  const pattern = parts.reduce(
    (text, { marker, replaces = '' }) =>
      text
        .replace(marker, () => `(?<${marker}>${replaces && `${literal(replaces)}|`}.+?)`)
        .replace(new RegExp(`(?<!<)${marker}`, 'g'), `\\k<${marker}>`),
    literal(rendered),
  );
  const found = new RegExp(`^${pattern}$`).exec(after)?.groups;
  const writes = parts
    .filter(({ marker, replaces }) => found?.[marker] !== replaces)
    .map(({ key, marker }) => ({ key, value: found?.[marker] }));
  const last = after.split(/[:@]/).at(-1);
  const alone = parts.filter(({ replaces }) => !replaces).map(({ key }) => [{ key, value: last }]);
  return [...(found ? [writes] : []), ...alone].map((each) => ({ covers: path, writes: each }));
}
