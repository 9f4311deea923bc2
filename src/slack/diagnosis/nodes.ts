import type { Diagnosis, NodeVerdict } from '../../engine/index.js';
import { groupBy } from '../../util/group.js';
import { context, type Message, message, notice, section } from '../blocks.js';
import { clip, code, words } from '../mrkdwn.js';
import { bullets, clockTime, plural, some } from '../phrases.js';
import { subjectName } from './headline.js';

const MAX_ROWS = 20;
/** The characters that all rows together may spend on names. */
const NAME_BUDGET = 4000;

function groupNodes(nodes: readonly NodeVerdict[], keyOf: (blocker: NodeVerdict['blockers'][number]) => string) {
  const groups = groupBy(nodes, ({ blockers }) => blockers.map(keyOf).join('\n'));
  return [...groups.values()].sort((a, b) => a[0].blockers.length - b[0].blockers.length || b.length - a.length);
}

function row(group: readonly NodeVerdict[], budget: number, exact: boolean) {
  const [first] = group;
  const most = Math.max(1, Math.floor(Math.min(budget, 1500) / ((first?.name.length ?? 0) + 4)));
  const names = some(
    group.slice(0, most).map(({ name }) => code(name)),
    most,
    group.length,
  );
  const reasons = first?.blockers.map(({ plugin, message }) => `${words(message)} (${plugin})`) ?? [];
  const example = exact || group.length === 1 ? '' : '\nOn the first of them:';
  const verdict = reasons.length > 0 ? `${example}\n${bullets(reasons)}` : '\nNo rule rejects the pod here.';
  return section(`*${plural(group.length, 'node')}:* ${names}${verdict}`);
}

/** Every node's verdict, the nearest miss first. Where too many differ in their figures, they are grouped by rule. */
export function nodesMessage(diagnosis: Diagnosis): Message {
  const { nodes, stage, summary, observedAt } = diagnosis;
  const name = `\`${subjectName(diagnosis)}\``;
  if (stage !== 'unscheduled') return notice(`${name} is not waiting for a node now. ${summary}`);
  const byMessage = groupNodes(nodes, ({ message }) => message);
  const exact = byMessage.length <= MAX_ROWS;
  const groups = exact ? byMessage : groupNodes(nodes, ({ plugin, reason }) => `${plugin}/${reason}`);
  const shown = groups.slice(0, MAX_ROWS);
  const rest = groups.slice(MAX_ROWS).flat().length;
  const title = `${name} on ${plural(nodes.length, 'node')}`;
  const smallPrint = [
    rest > 0 && `${plural(rest, 'more node')}, ruled out in other ways.`,
    `Observed ${clockTime(observedAt)}. \`why-pending explain -o json\` prints each node by itself.`,
  ];
  return message(
    title,
    [section(`*${clip(words(title), 450)}*`), ...shown.map((group) => row(group, NAME_BUDGET / shown.length, exact))],
    [context(smallPrint.filter(Boolean).join('\n'))],
  );
}
