import { isRecord, type Path, valueAt } from '../../model/difference.js';
import { driftOf } from '../compare.js';
import { entriesIn, isBlank, isCollection, type ValueEntry } from '../values.js';
import type { Chart } from './chart.js';

const NEARBY_LINES = 2;
const MAX_HINTS = 40;
/** Maps of the user's own names, which are no place to look for a setting. */
const FREE_FORM = /labels|annotations|^env|Env|config|resources|selector|affinity|context$|probe$|^data$/i;
/** A chart that builds these in a helper has no key near the field. */
const USUAL_NAMES: Record<string, string[]> = {
  image: ['tag'],
  storageClassName: ['storageClass'],
  replicas: ['replicaCount'],
};

const PASS_THROUGH = /(^merge|spec|overrides?|template)$/;

const nameOf = (key: Path) => String(key.at(-1)).toLowerCase();

/** The keys that might reach a field. Nothing here is trusted: each is only a guess for an experiment. */
export class Candidates {
  /** What the values hold, and what the templates mention. */
  readonly known: readonly ValueEntry[];

  constructor(
    readonly values: unknown,
    private readonly templates: Chart['templates'],
  ) {
    const mentioned = templates.flatMap(({ scope, text }) =>
      [...text.matchAll(/\.Values((?:\)?\.\w+)+)((?: +"[^"]+")*)/g)].flatMap(([, dotted = '', indexed = '']) => {
        const key = dotted.match(/\w+/g) ?? [];
        const further = [...indexed.matchAll(/"([\w-]+)"/g)].map(([, name = '']) => name);
        const root = key[0] === 'global' ? [] : scope;
        return [
          [...root, ...key],
          [...root, ...key, ...further],
        ];
      }),
    );
    const isFree = (key: Path) => key.every((_, end) => isRecord(valueAt(values, key.slice(0, end)) ?? {}));
    const entries = [
      ...entriesIn(values).slice(1),
      ...mentioned.filter(isFree).map((path) => ({ path, value: valueAt(values, path) })),
    ];
    this.known = [...new Map(entries.map((entry) => [JSON.stringify(entry.path), entry])).values()];
  }

  /** Maps and lists that hold some of what was rendered at a place. */
  holding(rendered: unknown, at: Path): Path[] {
    const isPart = (value: unknown) =>
      Array.isArray(value) && Array.isArray(rendered)
        ? value.some((item) => rendered.some((other) => driftOf(item, other).length === 0))
        : isRecord(value) &&
          isRecord(rendered) &&
          Object.keys(value).some((key) => key in rendered) &&
          driftOf(value, rendered, at).length === 0;
    return this.known.filter(({ value }) => isCollection(value) && isPart(value)).map(({ path }) => path);
  }

  /** Keys that are called something like the field, or that the templates use beside it. */
  namedFor(field: string): ValueEntry[] {
    const hints = new Set(this.#hintsFor(field).map((name) => name.toLowerCase()));
    return this.known.filter(({ path }) => hints.has(nameOf(path)) || nameOf(path).endsWith(field.toLowerCase()));
  }

  /** Keys that are nowhere yet, which a template would read through a variable or inside `with` or `range`. */
  invented(field: string): Path[] {
    const hosts = [{ path: [], value: this.values }, ...this.known].filter(
      ({ path, value }) =>
        isRecord(value) && !path.some((key, depth) => depth >= path.length - 1 && FREE_FORM.test(String(key))),
    );
    const relative = this.#linesNear(field).flatMap((line) =>
      [...line.matchAll(/(?<![\w.)"])(?:\$\w*)?((?:\.[a-z]\w*)+)/g)].map(([, chain = '']) => chain.slice(1)),
    );
    const names = [...new Set([field, ...relative])]
      .slice(0, MAX_HINTS)
      .map((chain) => (chain === field ? [field] : chain.split('.')));
    return hosts.flatMap(({ path, value }) =>
      names
        .filter(
          (name) =>
            name.every((_, end) => isRecord(valueAt(value, name.slice(0, end)) ?? {})) &&
            valueAt(value, name) === undefined,
        )
        .map((name) => [...path, ...name]),
    );
  }

  /** Keys that a chart lays over a part of its output, whatever they hold. */
  get passedThrough(): Path[] {
    return this.known
      .filter(({ path, value }) => PASS_THROUGH.test(nameOf(path)) && isRecord(value ?? {}))
      .map(({ path }) => path);
  }

  /** All keys without a value, whatever they are called. */
  get blank(): ValueEntry[] {
    return this.known.filter(({ value }) => isBlank(value));
  }

  #hintsFor(field: string): string[] {
    const used = this.#linesNear(field).flatMap((line) =>
      [...line.matchAll(/\.(\w+)(?![\w.])/g)].map(([, name = '']) => name),
    );
    return [...new Set([field, ...(Object.hasOwn(USUAL_NAMES, field) ? (USUAL_NAMES[field] ?? []) : []), ...used])];
  }

  /** The template actions round each line that writes the field, up to the next field. */
  #linesNear(field: string): string[] {
    return this.templates
      .filter(({ text }) => text.includes(`${field}:`))
      .flatMap(({ text }) => {
        const lines = text.split('\n');
        const isAction = (line: string) => line.trimStart().startsWith('{{');
        return lines.flatMap((line, index) =>
          line.includes(`${field}:`)
            ? [line, ...lines.slice(Math.max(0, index - 1), index + 1 + NEARBY_LINES).filter(isAction)]
            : [],
        );
      });
  }
}
