import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstMessage } from '../../../src/bot/alerts/messages/first-message.js';
import { replyFor } from '../../../src/bot/alerts/messages/replies.js';
import { overviewOf } from '../../../src/bot/alerts/rules/overview.js';
import { controlsOf, messageProblems } from '../../support/slack/stand-in.js';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const pieces = fc.constantFrom(
  '<!channel>',
  '<https://example.test|x>',
  '<@U0VICTIM>',
  '`',
  '*',
  '&',
  '\n',
  'word ',
  '🙂',
);
const hostile = (most) =>
  fc.array(pieces, { maxLength: most, size: 'max' }).map((objects) => objects.join('').slice(0, most).toWellFormed());
const count = fc.nat(200_000);

const incident = fc
  .record({
    name: hostile(253),
    summary: hostile(400),
    code: fc.constantFrom(...'abcdefghij'),
    root: fc.constantFrom(undefined, 'Node/n1'),
    counts: fc.record({
      service: fc.boolean(),
      desired: count,
      serving: count,
      started: count,
      pending: count,
      uncreated: count,
    }),
    how: fc.constantFrom(undefined, undefined, 'recovered', 'deleted', 'started'),
    owner: fc.nat(99),
  })
  .map(({ name, summary, code, root, counts, how, owner }) => ({
    key: `Deployment/shop/${name}`,
    target: { kind: 'Deployment', namespace: 'shop', name },
    counts,
    cause: { code, root, summary },
    lastingCause: { code, root, summary },
    episode: { since: NOW - 600_000, ended: how && { how, at: NOW } },
    route: { owner: `U0OWNER${owner}` },
  }));

test('every alert message fits Slack, keeps its buttons, and mentions only those that routing named', () => {
  const property = fc.property(
    fc.array(incident, { minLength: 1, maxLength: 8 }),
    fc.constantFrom(1, 60),
    hostile(300),
    (some, copies, title) => {
      const overview = overviewOf(Array(copies).fill(some).flat());
      const thread = { id: 'prod/1', channel: 'C0TEAM', obstacle: 'archived', fix: { by: 'U0OWNER1', title } };
      const view = { cluster: 'prod', thread, overview, withheld: 2, offers: [], stale: true, now: NOW };
      const news =
        overview.open.length > 0
          ? [
              { kind: 'reminder' },
              { kind: 'new-cause', rows: overview.open },
              { kind: 'joined', owners: overview.owners },
            ]
          : [{ kind: 'resolved' }];
      const first = firstMessage(view);
      for (const message of [first, ...news.map((one) => replyFor(one, view))]) {
        expect(messageProblems(message)).toEqual([]);
        const shown = JSON.stringify(message, (key, value) => (key === 'value' ? undefined : value));
        expect(shown).not.toMatch(/<(?!@U0OWNER|#C0TEAM|!date\^)/);
      }
      expect(controlsOf(first).length > 0).toBe(overview.open.length > 0);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 60 });
});
