import fc from 'fast-check';

const TRICKS = [
  ...[
    '<!channel>',
    '<!here|here>',
    '<@U0123456789>',
    '<!subteam^S0123456789>',
    '<https://evil.test|click>',
    '@channel',
  ],
  ...['`', '``', '```', '````', '*', '*bold*', '_', ' _slanted_ ', '~struck~', '&', '&lt;', '>', '\n', '\n> quote'],
  ...[':fire:', '\u202e', '\u0000', '😀', '"', '\\', ' ', 'shop/api'],
];

/** Text made of all that Slack acts on; now and then far longer than any limit. */
export const hostile = fc
  .tuple(
    fc.array(fc.oneof(fc.constantFrom(...TRICKS), fc.string({ maxLength: 6 })), { maxLength: 8 }),
    fc.constantFrom(1, 1, 1, 1, 2, 9, 400),
  )
  .map(([pieces, times]) => pieces.join('').repeat(times));

const few = (item, maxLength = 4) => fc.array(item, { maxLength });
const name = fc.constantFrom('api', 'a'.repeat(63), `${'long.'.repeat(50)}end`);
const total = fc.nat(150_000);

export const target = fc.record({ kind: fc.constant('Deployment'), namespace: fc.constant('n'.repeat(63)), name });

export const cause = fc.record({
  code: fc.constantFrom('node-selector-unmatched', 'insufficient-resources'),
  summary: hostile,
  chain: few(hostile, 8),
  evidence: few(hostile),
});

const fix = fc.record({
  id: fc.uuid(),
  title: hostile,
  proof: fc.constantFrom('simulated', 'modelled', 'unproven'),
  outcome: hostile,
  steps: few(fc.constant({ verb: 'patch', target: { kind: 'Node', name: 'n1' }, body: [{ value: 'STEP-BODY' }] }), 1),
  sideEffects: few(hostile),
  diff: hostile,
  commands: few(hostile, 2),
  reversible: fc.boolean(),
  managedBy: fc.option(fc.record({ note: hostile }), { nil: undefined }),
});

const blocker = fc.record({ plugin: fc.constant('NodeAffinity'), reason: fc.string(), message: hostile });

export const diagnosis = fc.record({
  pod: fc.record({ namespace: hostile, name: hostile }),
  workload: fc.option(fc.record({ namespace: hostile, name: hostile })),
  stage: fc.constantFrom('not-created', 'unscheduled', 'unscheduled', 'starting', 'unhealthy', 'running'),
  observedAt: fc.constant('2026-03-01T12:00:00Z'),
  stuckSince: fc.constantFrom('2026-03-01T11:46:00Z', null),
  summary: hostile,
  causes: few(cause),
  advice: fc.constantFrom('act', 'wait', 'none'),
  impact: fc.record({ stuck: total, summary: hostile }),
  changes: few(hostile),
  notes: few(hostile),
  nodes: few(fc.record({ name, blockers: few(blocker, 3) }), 30),
  nodeGroups: few(fc.record({ count: total, names: few(hostile, 5), summary: hostile }), 8),
  scheduler: fc.option(fc.record({ message: hostile, agrees: fc.boolean(), note: hostile })),
  preemption: fc.option(fc.record({ summary: hostile })),
  fixes: few(fix, 3),
  notChecked: few(hostile),
});
