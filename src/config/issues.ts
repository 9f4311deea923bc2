import { distance } from 'fastest-levenshtein';
import { z } from 'zod';

export interface Problem {
  readonly path: readonly PropertyKey[];
  /** To follow the key: "must be true or false". */
  readonly clause: string;
}

const TYPES: Record<string, string> = {
  object: 'a section of `key: value` lines, indented beneath it',
  record: 'a section of `key: value` lines, indented beneath it',
  array: 'a list, such as [a, b]',
  boolean: 'true or false',
  string: 'text: put it in quotes',
  number: 'a number, without quotes or a unit',
  int: 'a whole number',
};

/** Words the issues for which a schema has no message of its own. */
export const describeIssue: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_small':
      return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'must not be empty';
    case 'too_big':
      return `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
};

/** The part of a JSON Schema that is read here. */
interface Shape {
  readonly properties?: Record<string, Shape>;
  readonly items?: Shape;
}

function keysAt(shape: Shape | undefined, [step, ...rest]: readonly PropertyKey[]): string[] {
  if (step === undefined) return Object.keys(shape?.properties ?? {});
  return keysAt(typeof step === 'number' ? shape?.items : shape?.properties?.[String(step)], rest);
}

function unknownKeyClause(shape: Shape, path: readonly PropertyKey[], key: string): string {
  const known = keysAt(shape, path);
  const squash = (name: string) => name.toLowerCase().replace(/[-_]/g, '');
  const meant = known.find((name) => distance(squash(name), squash(key)) <= (key.length > 4 ? 2 : 1));
  if (meant) return `is not a setting; did you mean \`${meant}\`?`;
  const home = path.length === 0 ? known.find((name) => keysAt(shape, [name]).includes(key)) : undefined;
  return home ? `belongs under \`${home}:\`, indented` : `is not a setting; the keys here are ${known.join(', ')}`;
}

export function problemsOf(schema: z.ZodType, error: z.ZodError): Problem[] {
  const shape = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as Shape;
  return error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({ path: [...issue.path, key], clause: unknownKeyClause(shape, issue.path, key) }))
      : [{ path: issue.path, clause: issue.message }],
  );
}

/** "config.yaml, line 4: `alerts.routes[0].channel` must be …". */
export function sentenceFor(place: string, { path, clause }: Problem): string {
  const key = z.core.toDotPath([...path]).slice(0, 120);
  return `${place}: ${key ? `\`${key}\`` : 'the file'} ${clause}${/[.?]$/.test(clause) ? '' : '.'}`;
}
