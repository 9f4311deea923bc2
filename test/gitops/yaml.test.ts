import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { editYaml } from '../../src/gitops/yaml/edit.js';
import { readDocuments } from '../../src/gitops/yaml/read.js';

const TOLERATION = { key: 'team', effect: 'NoSchedule' };

test.each([
  ['a comment stays', 'a:\n  b: old   # why\n\n# end\n', ['a', 'b'], 'new', 'a:\n  b: new   # why\n\n# end\n'],
  ['double quotes stay', 'a: "old"\n', ['a'], 'new', 'a: "new"\n'],
  ['single quotes stay', "a: 'old'\n", ['a'], "it's", "a: 'it''s'\n"],
  ['a number stays one', 'cpu: 4\n', ['cpu'], '3', 'cpu: 3\n'],
  ['what YAML 1.1 takes for a boolean is quoted', 'a: old\n', ['a'], 'on', 'a: "on"\n'],
  [
    'line ends and a byte order mark stay',
    '\ufeffa:\r\n  b: 1\r\n',
    ['a', 'c', 'd'],
    2,
    '\ufeffa:\r\n  b: 1\r\n  c:\r\n    d: 2\r\n',
  ],
  ['mixed line ends stay', 'a: 1\r\nb: 2\n', ['c'], 3, 'a: 1\r\nb: 2\nc: 3\r\n'],
  ['a missing last line end stays so', 'a: 1', ['b'], 2, 'a: 1\nb: 2'],
  ['the indent is copied', 'a:\n    b: 1\n', ['c', 'd'], 2, 'a:\n    b: 1\nc:\n    d: 2\n'],
  [
    'an unindented list is copied',
    'a:\n- 1\n',
    ['t'],
    [TOLERATION],
    'a:\n- 1\nt:\n- key: team\n  effect: NoSchedule\n',
  ],
  ['an empty map is filled', 'a: {} # none\nb: 1\n', ['a', 'x'], 'z', 'a: # none\n  x: z\nb: 1\n'],
  ['an empty key is filled', 'a: # none\n  # x: 1\nb: 1\n', ['a', 'x'], 'z', 'a: # none\n  x: z\n  # x: 1\nb: 1\n'],
  ['a file of comments is filled', '# only this\n', ['a'], 1, '# only this\na: 1\n'],
  ['an empty document is filled', '---\n# only this\n', ['a'], 1, '---\n# only this\na: 1\n'],
  ['a file of {} is filled', '{}\n', ['a', 'b'], 1, 'a:\n  b: 1\n'],
  [
    'a key is renamed in place',
    'a:\n  pol: x # why\n  z: 1\n',
    ['a'],
    { pool: 'x', z: 1 },
    'a:\n  pool: x # why\n  z: 1\n',
  ],
  ['a key goes', 'a:\n  # about b\n  b: 1\n  c: 2\n', ['a', 'c'], undefined, 'a:\n  # about b\n  b: 1\n'],
  ['the last key leaves an empty map', 'a: # why\n  b: 1\nc: 2\n', ['a', 'b'], undefined, 'a: {} # why\nc: 2\n'],
  ["an item's first key goes", 'a:\n  - b: 1\n    c: 2\n', ['a', 0, 'b'], undefined, 'a:\n  - c: 2\n'],
  ['an item goes', 'a:\n  - 1 # one\n  - 2\n  - 3 # three\n', ['a'], [1, 3], 'a:\n  - 1 # one\n  - 3 # three\n'],
  [
    'flow style stays',
    'a: {b: [1, 2], c: x}\n',
    ['a'],
    { b: [1, 2, 3], c: 'y, z', d: 1 },
    'a: {b: [1, 2, 3], c: "y, z", d: 1}\n',
  ],
  [
    'JSON stays JSON',
    '{\n  "a": {\n    "b": 1\n  }\n}\n',
    ['a', 'c'],
    ['x'],
    '{\n  "a": {\n    "b": 1,\n    "c": ["x"]\n  }\n}\n',
  ],
  [
    'a block of text keeps its lines',
    'v: |\n    a: 1\n\n    b: 2\nw: 1\n',
    ['v'],
    'a: 1\n\nb: 3\n',
    'v: |\n    a: 1\n\n    b: 3\nw: 1\n',
  ],
  ['an anchor stays', 'a: &x old\nb: *x\n', ['a'], 'new', 'a: &x new\nb: *x\n'],
  ['an alias leads to its anchor', 'a: &x\n  p: old\nb: *x\n', ['b', 'p'], 'new', 'a: &x\n  p: new\nb: *x\n'],
  ['of two equal keys the last counts', 'a: 1\na: 2\n', ['a'], 3, 'a: 1\na: 3\n'],
])('%s', (_, text, path, value, expected) => {
  expect(editYaml(text, [0, ...path], value)).toBe(expected);
});

test('a value that comes through an alias can be changed for one user alone', () => {
  const here = (text, path) => editYaml(text, [0, ...path], 'new', 'here');
  expect(here('a: &x\n  p: old\nb: *x\n', ['b', 'p'])).toBe('a: &x\n  p: old\nb:\n  <<: *x\n  p: new\n');
  expect(here('a: &x\n  p: old\nb:\n  <<: *x\n', ['b', 'p'])).toBe('a: &x\n  p: old\nb:\n  <<: *x\n  p: new\n');
  expect(here('a: &x [old]\nb: *x\n', ['b', 0])).toBe('a: &x [old]\nb:\n  - new\n');
});

test.each([
  ['a: 1\n---\n# two\na: 2\n', 1],
  ['---\n---\na: 1\n---\na: 2\n...\n', 2],
  ['# head\n---\na: 1\n---\n# nothing\n---\na: 2\n', 2],
])('only the named document of %j changes', (text, index) => {
  expect(readDocuments(text, '')[index]).toEqual({ a: 2 });
  expect(editYaml(text, [index, 'a'], 3)).toBe(text.replace('a: 2', 'a: 3'));
});

test('any value becomes any other, in any style', () => {
  const scalar = fc.constantFrom('x', 'no', '1.5x', '', 'a: b', '# c', 'two\nlines\n', 7, true, null);
  const key = fc.constantFrom('a', 'b', 'c.d/e');
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('value'), { maxLength: 3 }), tie('map')),
    map: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
  }));
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    nullStr: fc.constantFrom('null', '~'),
    collectionStyle: fc.constantFrom('any', 'flow'),
  });
  fc.assert(
    fc.property(map, map, style, fc.constantFrom('\n', '\r\n'), (from, to, options, eol) => {
      const text =
        `# head\n${stringify({ first: 1, it: from, last: 2 }, { ...options, compat: 'yaml-1.1' })}# foot\n`.replaceAll(
          '\n',
          eol,
        );
      const edited = editYaml(text, [0, 'it'], to);
      expect(parse(edited, { version: '1.1' })).toEqual({ first: 1, it: to, last: 2 });
      expect(edited.replaceAll(eol, '')).toMatch(/^# head[^\r\n]*# foot$/);
    }),
    { seed: 14, numRuns: 200 },
  );
});

test('aliases that expand without end are refused', () => {
  const levels = Array.from({ length: 12 }, (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`);
  expect(() => readDocuments(`a0: &a0 x\n${levels.join('\n')}`, 'bomb.yaml')).toThrow('expands to too many values');
});
