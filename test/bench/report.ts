import { cpus, totalmem } from 'node:os';

/** By nearest rank, so it is always a value that was measured. */
export function percentile(samples, share) {
  return samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(samples.length * share) - 1)];
}

const median = (samples) => percentile(samples, 0.5);
const time = (ms) => (ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`);
const mib = (amount) => `${Math.round(amount)} MiB`;
const whole = (number) => number.toLocaleString('en-US');
const judged = (text, met) => (met ? text : `${text} (**missed**)`);
const row = (cells) => `| ${cells.join(' | ')} |`;

const diagnosisP95 = ({ diagnoses }) =>
  percentile(
    Object.values(diagnoses).flatMap(({ warm }) => warm),
    0.95,
  );
const atMost = (measured, limit) => (run) => judged(time(measured(run)), measured(run) <= limit(run));
const memoryGoal = ({ nodes }) => (nodes <= 500 ? 150 : 400);
const ack = (phase) =>
  atMost(
    ({ acks }) => percentile(acks[phase], 0.99),
    () => 100,
  );
const coldGoal = ({ raw }) => 1.5 * median(raw);

const ROWS = [
  ['Yardstick: one kube-scheduler attempt, mean', '', (run) => time(run.schedulerAttempt)],
  ['Warm diagnosis with fixes, p95', 'half of that', atMost(diagnosisP95, (run) => run.schedulerAttempt / 2)],
  ['Yardstick: `kubectl describe pod`, median', '', (run) => time(median(run.describe))],
  [
    '`/why-pending` to the posted answer, median',
    'no slower',
    atMost(
      (run) => median(run.answer),
      (run) => median(run.describe),
    ),
  ],
  ['Yardstick: `kubectl get --raw /api/v1/pods`, median', '', (run) => time(median(run.raw))],
  ['Start to ready', '1.5 times that', atMost((run) => run.ready, coldGoal)],
  ['Cold CLI `explain`, median', '1.5 times that', atMost((run) => median(run.cli), coldGoal)],
  [
    'Peak resident memory, first list and relist included',
    '400 MiB; 150 MiB at a tenth',
    (run) => judged(mib(run.peak), run.peak < memoryGoal(run)),
  ],
  ['The same after the storm', '', (run) => mib(run.peakInStorm)],
  ['Ack during start-up, p99', '100 ms', ack('start-up')],
  ['Ack during a relist, p99', '100 ms', ack('relist')],
  ['Ack during a storm of two stuck pods a node, p99', '100 ms', ack('storm')],
];

const GROWING = {
  'Warm diagnosis': diagnosisP95,
  'Posted answer': (run) => median(run.answer),
  'Start to ready': (run) => run.ready,
  'Cold CLI': (run) => median(run.cli),
};

function table(head, rows) {
  return [row(head), row(head.map(() => '---')), ...rows.map(row)].join('\n');
}

function growth(small, large) {
  const factor = large.nodes / small.nodes;
  const ratios = Object.values(GROWING).map((measured) => measured(large) / measured(small));
  const cells = ratios.map((ratio) => judged(`${ratio.toFixed(1)} times`, ratio <= 1.2 * factor));
  return table(
    [`${factor} times the cluster`, ...Object.keys(GROWING)],
    [[`Goal: ${+(1.2 * factor).toFixed(1)} times the time`, ...cells]],
  );
}

/** Markdown for docs/performance.md. */
export function report(runs) {
  const sizes = runs.map(({ nodes, pods }) => `${whole(nodes)} nodes, ${whole(pods)} pods`);
  const largest = runs.at(-1);
  const cases = Object.entries(largest.diagnoses).map(([name, { cause, fixes, first, warm }]) => [
    name,
    `\`${cause}\``,
    fixes,
    ...[first, median(warm), percentile(warm, 0.95)].map(time),
  ]);
  return [
    `Measured on ${cpus().length} cores of ${cpus()[0].model} with ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node} and Kubernetes ${largest.version}.`,
    table(
      ['What', 'Goal', ...sizes],
      ROWS.map(([what, goal, cell]) => [what, goal, ...runs.map(cell)]),
    ),
    ...(runs.length > 1 ? [growth(runs[0], largest)] : []),
    table([`Case at ${whole(largest.nodes)} nodes`, 'Cause', 'Fixes', 'First after start', 'Median', 'p95'], cases),
  ].join('\n\n');
}
