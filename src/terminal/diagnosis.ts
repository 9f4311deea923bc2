import { type Cause, condense, type Diagnosis, fixLabel, type Stage } from '../engine/index.js';
import { fixLines } from './fix.js';
import { nodeTable } from './node-table.js';
import { Style, type Terminal } from './style.js';

const STATES: Record<Stage, string> = {
  'not-created': 'short of pods',
  unscheduled: 'Pending without a node',
  starting: 'Pending on its node',
  unhealthy: 'not healthy',
  running: 'Running',
  terminating: 'Terminating',
  finished: 'finished',
};

const AGE_UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

/** As in kubectl's AGE column. */
function ageOf({ stuckSince, observedAt }: Diagnosis): string {
  if (!stuckSince) return '';
  const seconds = (Date.parse(observedAt) - Date.parse(stuckSince)) / 1000;
  if (seconds < 1) return '';
  const [unit, length] = AGE_UNITS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return ` for ${Math.floor(seconds / length)}${unit}`;
}

function headline(diagnosis: Diagnosis, others: number, style: Style): string[] {
  const { pod, workload, stage, advice, summary, impact } = diagnosis;
  const owner = workload && `${workload.kind} \`${pod ? '' : `${workload.namespace}/`}${workload.name}\``;
  const pods = pod && `\`${pod.namespace}/${pod.name}\`${others > 0 ? ` and ${others} more` : ''}`;
  const subject = [pods, owner].filter(Boolean).join(' of ');
  const [mark, look] = ({ act: ['✗', 'red'], wait: ['…', 'yellow'], none: ['✓', 'green'] } as const)[advice];
  return [
    ...style.wrap(`${subject}: ${STATES[stage]}${ageOf(diagnosis)}`, `${style.paint(look, mark)} `),
    ...style.wrap(summary, '  ', 'bold'),
    ...(advice !== 'none' && impact.summary ? style.wrap(impact.summary, '  ') : []),
  ];
}

export function bulletLines(sentences: readonly string[], style: Style): string[] {
  return sentences.flatMap((sentence) => style.wrap(sentence, '  - '));
}

export function causeLines({ chain, evidence }: Cause, style: Style): string[] {
  return [
    ...chain.flatMap((link, index) => style.wrap(link, index === 0 ? '  ' : '  → ')),
    ...bulletLines(evidence, style),
  ];
}

export function sectionLines(title: string, lines: readonly string[], style: Style): string[] {
  return lines.length > 0 ? [style.paint('bold', title), ...lines] : [];
}

function schedulerLines({ scheduler, preemption }: Diagnosis, style: Style): string[] {
  const verdict = scheduler && !scheduler.agrees ? 'This differs from the verdicts above.' : undefined;
  const sentences = [scheduler?.message, scheduler?.note ?? verdict, preemption?.summary];
  return sentences.flatMap((sentence) => (sentence ? style.wrap(sentence, '  ') : []));
}

function footer({ observedAt, causes }: Diagnosis, style: Style): string[] {
  const observed = `Observed ${observedAt.slice(0, 19).replace('T', ' ')} UTC`;
  return style.wrap([observed, ...new Set(causes.map(({ code }) => code))].join(' · '), '', 'dim');
}

export function joined(blocks: readonly string[][]): string {
  const text = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join('\n').trimEnd());
  return `${text.join('\n\n')}\n`;
}

/** Everything in a diagnosis, the cause first. */
export function formatDiagnosis(whole: Diagnosis, terminal: Terminal): string {
  const diagnosis = condense(whole);
  const style = new Style(terminal);
  const [first, ...further] = diagnosis.causes;
  const { fixes, nodeGroups } = diagnosis;
  return joined([
    headline(diagnosis, 0, style),
    sectionLines('Why', first ? causeLines(first, style) : [], style),
    ...further.map((cause) =>
      sectionLines('Also', [...style.wrap(cause.summary, '  '), ...causeLines(cause, style)], style),
    ),
    sectionLines('What changed', bulletLines(diagnosis.changes, style), style),
    sectionLines('Nodes', nodeGroups.length > 0 ? nodeTable(nodeGroups, style) : [], style),
    sectionLines('Scheduler', schedulerLines(diagnosis, style), style),
    ...fixes.map((fix, index) => fixLines(fix, index === 0, style)),
    sectionLines('Notes', bulletLines(diagnosis.notes, style), style),
    sectionLines('Not checked', bulletLines(diagnosis.notChecked, style), style),
    footer(diagnosis, style),
  ]);
}

function briefly(diagnosis: Diagnosis, others: number, style: Style): string[] {
  const { pod, workload, fixes } = diagnosis;
  const target = pod ? `pod/${pod.name}` : `${workload?.kind.toLowerCase()}/${workload?.name}`;
  return [
    ...headline(diagnosis, others, style),
    ...(fixes[0] ? style.wrap(`${fixLabel(fixes[0], true)}: ${fixes[0].title}`, '  ') : []),
    style.paint('dim', style.words(`  why-pending explain ${(pod ?? workload)?.namespace}/${target}`)),
  ];
}

/** Many diagnoses in short, with one entry for the replicas that share a cause. */
export function formatOverview(diagnoses: readonly Diagnosis[], terminal: Terminal): string {
  const groups = new Map<string, { first: Diagnosis; others: number }>();
  for (const diagnosis of diagnoses) {
    const key = JSON.stringify([diagnosis.workload ?? diagnosis.pod, diagnosis.causes[0]?.code]);
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { first: diagnosis, others: 0 });
  }
  const [only] = groups.values();
  if (only && groups.size === 1) return formatDiagnosis(only.first, terminal);
  const style = new Style(terminal);
  const notChecked = [...new Set(diagnoses.flatMap(({ notChecked }) => notChecked))];
  return joined([
    ...[...groups.values()].map(({ first, others }) => briefly(first, others, style)),
    sectionLines('Not checked', bulletLines(notChecked, style), style),
  ]);
}
