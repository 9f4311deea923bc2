import { stripVTControlCharacters } from 'node:util';
import { expect, test, vi } from 'vitest';
import { formatDiagnosis, formatOverview } from '../../src/terminal/diagnosis.js';
import { Progress } from '../../src/terminal/progress.js';
import { terminalOf } from '../../src/terminal/style.js';

const COMMAND = `kubectl patch deployment api -n shop --type=json -p '[{"op":"replace","path":"/spec/template/spec/nodeSelector/pool"}]'`;
const DIAGNOSIS = {
  pod: { namespace: 'shop', name: 'api-1' },
  workload: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'api' },
  stage: 'unscheduled',
  observedAt: '2026-03-01T12:00:00.000Z',
  stuckSince: '2026-03-01T11:46:00.000Z',
  summary: 'No node has the label `pool=highmem`, which the Deployment requires of its nodes.',
  causes: [
    { code: 'first-code', summary: '', chain: ['The symptom.', 'The root.'], evidence: ['The evidence.'] },
    { code: 'second-code', summary: 'Another cause.', chain: ['Its link.'], evidence: [] },
  ],
  advice: 'act',
  impact: { summary: 'None of 3 replicas is serving.' },
  changes: ['A change.'],
  notes: ['A note.'],
  nodeGroups: [
    { count: 12, names: ['n1', 'n2'], plugins: ['NodeAffinity'], summary: 'lack the label that the pod selects' },
  ],
  scheduler: { message: 'What it said.', agrees: false },
  preemption: { helps: false, relevant: true, summary: 'Preemption would not help.' },
  fixes: [
    {
      title: 'Select `pool=high-mem`',
      proof: 'simulated',
      outcome: 'All 3 pods fit.',
      steps: [{}],
      sideEffects: ['It starts a rollout.'],
      diff: '- pool: highmem\n+ pool: high-mem\x1b]0;title\x07',
      commands: [COMMAND],
      reversible: false,
      managedBy: { note: 'Argo CD will revert it.' },
    },
  ],
  notChecked: ['Something unseen.'],
};
const PIPE = terminalOf({}, {});

test('a pipe gets every part, as plain and whole lines', () => {
  expect(formatDiagnosis(DIAGNOSIS, PIPE)).toMatchInlineSnapshot(`
    "✗ \`shop/api-1\` of Deployment \`api\`: Pending without a node for 14m
      No node has the label \`pool=highmem\`, which the Deployment requires of its nodes.
      None of 3 replicas is serving.

    Why
      The symptom.
      → The root.
      - The evidence.

    Also
      Another cause.
      Its link.

    What changed
      - A change.

    Nodes
      COUNT  NAMES       VERDICT
      12     n1, n2 +10  lack the label that the pod selects [NodeAffinity]

    Scheduler
      What it said.
      This differs from the verdicts above.
      Preemption would not help.

    Fix, passed simulation
      Select \`pool=high-mem\`
      All 3 pods fit.

        - pool: highmem
        + pool: high-mem]0;title

      ! It starts a rollout.
      ! It cannot be undone.
      ! Argo CD will revert it.
      To apply it:
        kubectl patch deployment api -n shop --type=json -p '[{"op":"replace","path":"/spec/template/spec/nodeSelector/pool"}]'

    Notes
      - A note.

    Not checked
      - Something unseen.

    Observed 2026-03-01 12:00:00 UTC · first-code · second-code
    "
  `);
});

test.each([30, 60, 100])('at %i columns only commands and diffs run over', (columns) => {
  const output = formatDiagnosis(DIAGNOSIS, terminalOf({ isTTY: true, columns }, {}));
  const lines = stripVTControlCharacters(output).split('\n');
  expect(lines.filter((line) => line.length > columns)).toEqual([`    ${COMMAND}`]);
  expect(output).toContain('\x1b[31m- pool: highmem\x1b[39m');
});

test.each([
  [{ isTTY: true }, {}, true],
  [{ isTTY: true }, { NO_COLOR: '1' }, false],
  [{ isTTY: true }, { TERM: 'dumb' }, false],
  [{}, {}, false],
  [{}, { FORCE_COLOR: '1' }, true],
])('%j with %j has colour: %s', (stream, env, color) => expect(terminalOf(stream, env).color).toBe(color));

test('an overview has one entry for the replicas that share a cause', () => {
  const twin = { ...DIAGNOSIS, pod: { namespace: 'shop', name: 'api-2' } };
  const bare = { ...DIAGNOSIS, pod: { namespace: 'bank', name: 'one-off' }, workload: null };
  expect(formatOverview([DIAGNOSIS, twin, bare], PIPE).match(/^✗.*/gm)).toEqual([
    '✗ `shop/api-1` and 1 more of Deployment `api`: Pending without a node for 14m',
    '✗ `bank/one-off`: Pending without a node for 14m',
  ]);
});

test.each([
  [true, ['\r\x1b[Kloading', '\r\x1b[K']],
  [false, []],
])('progress on a terminal (%s) appears after a moment and is wiped', (isTTY, expected) => {
  vi.useFakeTimers();
  const written = [];
  const progress = new Progress({ isTTY, write: (text) => written.push(text) });
  progress.show(() => 'too soon');
  vi.advanceTimersByTime(1000);
  progress.show(() => 'loading');
  progress.clear();
  vi.useRealTimers();
  expect(written).toEqual(expected);
});
