import { describe, expect, test } from 'vitest';
import { diagnose, parseTarget } from '../../../src/engine/index.js';
import { CAUSES, ROWS, rank } from '../../../src/engine/pipeline/rank.js';
import { editTemplate } from '../../../src/engine/proposals/proposal.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, node, withPods } from '../../support/objects.js';

const nameOf = ({ cause, when }) => `${cause.code}${when ? ` (${when})` : ''}`;

test('each cause has one row for every finding, and at most one for each variant', () => {
  expect(new Set(ROWS.map(nameOf)).size).toBe(ROWS.length);
  expect(CAUSES.filter((cause) => !ROWS.some((row) => row.cause === cause && !row.when))).toEqual([]);
});

test('a row supersedes only causes that have a row further down', () => {
  const idle = ROWS.flatMap((row, index) =>
    (row.supersedes ?? [])
      .filter((lesser) => !ROWS.slice(index + 1).some(({ cause }) => cause === lesser))
      .map(({ code }) => `${nameOf(row)} > ${code}`),
  );
  expect(idle).toEqual([]);
});

test('no cause supersedes itself, directly or through others', () => {
  const cyclesFrom = (cause, path) =>
    path.includes(cause.code)
      ? [[...path, cause.code].join(' > ')]
      : ROWS.filter((row) => row.cause === cause)
          .flatMap(({ supersedes = [] }) => supersedes)
          .flatMap((lesser) => cyclesFrom(lesser, [...path, cause.code]));
  expect(CAUSES.flatMap((cause) => cyclesFrom(cause, []))).toEqual([]);
});

test('rows that name a filter end their tier', () => {
  const early = ROWS.filter(
    (row, index) => row.filter && ROWS[index + 1]?.tier === row.tier && !ROWS[index + 1].filter,
  );
  expect(early.map(nameOf)).toEqual([]);
});

describe('of any two findings', () => {
  const context = { placement: { nearest: [] }, subject: { kind: 'Deployment', namespace: 'shop', name: 'api' } };
  const proposals = [{ changes: [editTemplate(() => {})] }];
  const foundBy = ({ cause, when }) => ({ cause, finding: { variant: when, proposals } });

  test('the one in the earlier row leads, and keeps its fix', () => {
    const wrong = ROWS.flatMap((first, index) =>
      ROWS.slice(index + 1).flatMap((second) => {
        const [leading] = rank([foundBy(second), foundBy(first)], context);
        const holds = leading.code === first.cause.code && leading.proposals.length === 1;
        return holds ? [] : [`${nameOf(first)} with ${nameOf(second)}`];
      }),
    );
    expect(wrong).toEqual([]);
  });
});

test('a cause that throws is reported, and then no fix is called simulated', async () => {
  const workload = withPods(deployment('shop/api', { nodeSelector: { pool: 'wbe-1x' } }), [null]);
  const sources = sourcesOf([node('n1', { labels: { pool: 'web-1x' } }), workload]);
  const target = parseTarget('shop/deploy/api');
  expect((await diagnose(target, sources)).fixes[0].proof).toBe('simulated');

  const broken = new TypeError('odd object');
  const list = (query) => (query.kind === 'NodePool' ? Promise.reject(broken) : sources.lookup.list(query));
  const errors = [];
  const onCauseError = (code, error) => errors.push([code, error]);
  const diagnosis = await diagnose(target, { ...sources, lookup: { ...sources.lookup, list }, onCauseError });
  expect(errors).toContainEqual(['karpenter-no-pool', broken]);
  expect(diagnosis.causes[0].code).toBe('node-selector-unmatched');
  expect(diagnosis.notChecked.join()).toContain('The check `karpenter-no-pool` failed');
  expect(diagnosis.fixes[0].proof).toBe('unproven');
});
