import type { Cause, Diagnosis, NodeGroup } from '../../engine/index.js';
import { figureOf } from '../../model/text.js';
import { type Block, section } from '../blocks.js';
import { code, words } from '../mrkdwn.js';
import { bullets, plural, some } from '../phrases.js';

const MAX_GROUPS = 6;

export function listBlocks(heading: string, sentences: readonly string[]): Block[] {
  return sentences.length > 0 ? [section(`*${heading}*\n${bullets(sentences.map(words))}`)] : [];
}

const chainOf = ({ chain }: Cause) => chain.map((line, index) => `${index > 0 ? '↳ ' : ''}${words(line)}`);

export function firstCauseBlocks(cause: Cause): Block[] {
  const chain = cause.chain.length > 0 ? [section(['*Why*', ...chainOf(cause)].join('\n'))] : [];
  return [...chain, ...listBlocks('Evidence', cause.evidence)];
}

export function laterCauseBlock(cause: Cause): Block {
  return section([`*Also:* ${words(cause.summary)} ${code(cause.code)}`, ...chainOf(cause)].join('\n'));
}

function groupLine({ count, names, summary }: NodeGroup): string {
  return `${plural(count, 'node')}: ${words(summary)}\n    ${some(names.map(code), 5, count)}`;
}

const nodesIn = (groups: readonly NodeGroup[]) => groups.reduce((sum, group) => sum + group.count, 0);

/** Accounts for every node. */
export function nodeGroupBlocks({ nodeGroups }: Diagnosis): Block[] {
  if (nodeGroups.length === 0) return [];
  const rest = nodesIn(nodeGroups.slice(MAX_GROUPS));
  const lines = nodeGroups.slice(0, MAX_GROUPS).map(groupLine);
  if (rest > 0) lines.push(`${plural(rest, 'more node')}, ruled out in other ways: see All nodes.`);
  const total = nodeGroups.length > 1 ? `, ${figureOf(nodesIn(nodeGroups))} in all` : '';
  return [section(`*Nodes${total}*\n${bullets(lines)}`)];
}

export function schedulerBlocks({ scheduler, preemption }: Diagnosis): Block[] {
  const lines = [
    scheduler && `*The scheduler ${scheduler.agrees ? 'agrees' : 'disagrees'}:* ${words(scheduler.message)}`,
    scheduler?.note && words(scheduler.note),
    preemption && words(preemption.summary),
  ].filter(Boolean);
  return lines.length > 0 ? [section(lines.join('\n'))] : [];
}
