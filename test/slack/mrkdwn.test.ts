import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip, code, codeBlock, link, literal, mention, survivesCodeBlock, words } from '../../src/slack/mrkdwn.js';
import { hostile } from './arbitraries.js';

const always = (check) => fc.assert(fc.property(hostile, check), { seed: 2, numRuns: 500 });
const decoded = (text) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
const ACTIVE = /[<>\n`*~]|&(?!amp;|lt;|gt;)|(?<![a-z\d])_|_(?![a-z\d])|:fire:/i;

test('literal text holds nothing that Slack acts on', () =>
  always((text) => void expect(literal(text)).not.toMatch(ACTIVE)));

test('code is always one closed span', () => always((text) => void expect(code(text)).toMatch(/^`[^`<>\n]+`$/)));

test('a sentence is code spans with inert text between them', () =>
  always((text) => {
    expect(words(text)).not.toContain('``');
    expect(words(text).replace(/`[^`<>\n]+`/g, ' ')).not.toMatch(ACTIVE);
  }));

test('nothing ends a code block early, and what is said to survive one does', () =>
  always((text) => {
    const inside = codeBlock(text).slice(4, -4);
    expect(inside).not.toMatch(/```|[<>]/);
    if (survivesCodeBlock(text)) expect(decoded(inside)).toBe(text.trimEnd());
  }));

test('ordinary sentences are left alone', () => {
  const sentence = 'No node has `pool=high_mem*`; max_pods is 110 (at 14:02:07).';
  expect(words(sentence)).toBe(sentence);
});

test.each([
  ['aaaaaaaa &amp; bbbbbbbb', 'aaaaaaaa …'],
  ['aaaa `bbbbbbbbbbbbbbbb`', 'aaaa `bbbbbb…`'],
  ['aaaa <https://a.test|bbbbbb>', 'aaaa …'],
  ['```\naaaaaaaaaaaaaaaaaa\n```', '```\naaaaaaaa…\n```'],
])('clipping %j leaves nothing open', (mrkdwn, clipped) => expect(clip(mrkdwn, 17)).toBe(clipped));

test('only an id becomes a mention, and an address cannot end its link', () => {
  expect(['U012', 'S012', '!channel>'].map(mention)).toEqual(['<@U012>', '<!subteam^S012>', '!channel&gt;']);
  expect(link('https://a.test/?a=1&b=|>', 'here')).toBe('<https://a.test/?a=1&amp;b=%7C&gt;|here>');
});
