import { cpus, totalmem } from 'node:os';

/** By nearest rank, so it is always a value that was measured. */
export function percentile(samples, share) {
  return samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(samples.length * share) - 1)];
}

export const median = (samples) => percentile(samples, 0.5);
export const time = (ms) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
export const mib = (amount) => `${Math.round(amount)} MiB`;
export const whole = (number) => number.toLocaleString('en-US');
export const judged = (text, met) => `${text} (${met ? 'met' : '**missed**'})`;
const row = (cells) => `| ${cells.join(' | ')} |`;

const diagnosisP95 = ({ diagnoses }) =>
  percentile(
    Object.values(diagnoses).flatMap(({ warm }) => warm),
    0.95,
  );
const atMost = (measured, limit) => (run) => judged(time(measured(run)), measured(run) <= limit(run));
const memoryGoal = ({ nodes }) => (nodes <= 500 ? 175 : 400);
const ack = (phase) =>
  atMost(
    ({ acks }) => percentile(acks[phase], 0.99),
    () => 100,
  );
const isFullSize = ({ nodes }) => nodes >= 5000;
const coldGoal = (run) => (isFullSize(run) ? 0.45 : 0.75);

/** A time with its ratio to a yardstick. Where `goal` gives nothing, it is not judged. */
const relative = (measured, yardstick, goal) => (run) => {
  const ratio = measured(run) / yardstick(run);
  const text = `${time(measured(run))}, ratio ${ratio.toFixed(2)}`;
  return goal(run) ? judged(text, ratio <= goal(run)) : text;
};
const raw = (run) => median(run.raw);
const describe = (run) => median(run.describe);

const ROWS = [
  ['Yardstick: one kube-scheduler attempt, mean', '', (run) => time(run.schedulerAttempt)],
  [
    'Warm diagnosis with fixes, p95',
    '0.5 at full size',
    relative(
      diagnosisP95,
      (run) => run.schedulerAttempt,
      (run) => isFullSize(run) && 0.5,
    ),
  ],
  ['Yardstick: `kubectl describe pod`, median', '', (run) => time(median(run.describe))],
  [
    '`/why-pending` to the posted answer, median',
    '1',
    relative(
      (run) => median(run.answer),
      describe,
      () => 1,
    ),
  ],
  [
    'Cold CLI on a pod that has a node, median',
    '5 at full size',
    relative(
      (run) => median(run.cliAssigned),
      describe,
      (run) => isFullSize(run) && 5,
    ),
  ],
  ['Yardstick: `kubectl get --raw /api/v1/pods`, median', '', (run) => time(median(run.raw))],
  ['Start to ready', '0.45; 0.75 at a tenth', relative((run) => run.ready, raw, coldGoal)],
  ['Cold CLI `explain`, median', '0.45; 0.75 at a tenth', relative((run) => median(run.cli), raw, coldGoal)],
  [
    'Peak resident memory, first list and relist included',
    '400 MiB; 175 at a tenth',
    (run) => judged(mib(run.peak), run.peak < memoryGoal(run)),
  ],
  ['The same after the forecasts and the storm', '', (run) => mib(run.peakInStorm)],
  ['Ack during start-up, p99', '100 ms', ack('start-up')],
  ['Ack during a relist, p99', '100 ms', ack('relist')],
  ['Ack during a storm of two stuck pods a node, p99', '100 ms', ack('storm')],
  [
    'Forecast of a release of 50 workloads',
    '5 s',
    atMost(
      (run) => run.release.took,
      () => 5000,
    ),
  ],
  ['Its longest step', '', (run) => time(run.release.longestStep)],
  [
    '`/why-pending lose` of a zone, to the posted answer',
    '5 s',
    atMost(
      (run) => run.loss,
      () => 5000,
    ),
  ],
  [
    'Of another, once every namespace has a quota',
    '5 s',
    atMost(
      (run) => run.limitedLoss,
      () => 5000,
    ),
  ],
  ['Ack during both, p99', '100 ms', ack('loss')],
];

const GROWING = {
  'Warm diagnosis': diagnosisP95,
  'Posted answer': (run) => median(run.answer),
  'Start to ready': (run) => run.ready,
  'Cold CLI': (run) => median(run.cli),
};

export function table(head, rows) {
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

export function speedReport(runs) {
  const sizes = runs.map(({ nodes, pods }) => `${whole(nodes)} nodes, ${whole(pods)} pods`);
  const largest = runs.at(-1);
  const cases = Object.entries(largest.diagnoses).map(([name, { cause, fixes, first, warm }]) => [
    name,
    `\`${cause}\``,
    fixes,
    ...[first, median(warm), percentile(warm, 0.95)].map(time),
  ]);
  return [
    table(
      [`On Kubernetes ${largest.version}`, 'Goal', ...sizes],
      ROWS.map(([what, goal, cell]) => [what, goal, ...runs.map(cell)]),
    ),
    ...(runs.length > 1 ? [growth(runs[0], largest)] : []),
    table([`Case at ${whole(largest.nodes)} nodes`, 'Cause', 'Fixes', 'First after start', 'Median', 'p95'], cases),
  ].join('\n\n');
}

export function apiLoadReport({ workloads, events, requests, watches, bytes, diagnoses }) {
  return table(
    [`One minute with ${workloads} stuck workloads and ${whole(events)} events`, 'Goal', 'Measured'],
    [
      ['Requests to the API server', '150', judged(whole(requests), requests <= 150)],
      ['Of those, renewals of watches', '', whole(watches)],
      ['Its answers', '1 MB', judged(`${(bytes / 1e6).toFixed(2)} MB`, bytes <= 1e6)],
      ['Diagnoses made', '', whole(diagnoses)],
    ],
  );
}

export function machine() {
  return `Measured on ${cpus().length} cores of ${cpus()[0].model} with ${Math.round(totalmem() / 2 ** 30)} GiB, and Node ${process.versions.node}.`;
}
