import { type Diagnosis, meaningOf } from '../../engine/index.js';
import { type Block, context } from '../blocks.js';
import { code, words } from '../mrkdwn.js';

const MOST_TERMS = 3;

/** Kubernetes' words that someone on call may not know. */
const TERMS: [RegExp, string][] = [
  [/\b(taint|tolerat)/i, 'A taint on a node keeps away every pod that has no toleration for it.'],
  [/\bcordon/i, 'A cordoned node takes no new pods.'],
  [/\banti-affinity/i, 'Anti-affinity keeps a pod away from certain other pods.'],
  [/(?<!anti-)\baffinity/i, 'Affinity ties a pod to certain nodes, or to certain other pods.'],
  [/\bpreempt/i, 'To preempt is to evict pods of lower priority, to make room.'],
  [/\b(un)?request/i, 'A request is what a pod reserves on its node, whether or not it uses it.'],
  [/\bclaim\b|PersistentVolumeClaim/i, 'A claim asks for a disk, which a StorageClass provides.'],
  [/\b(maxSkew|spread)/i, 'A spread constraint limits how unevenly pods may lie across zones or nodes.'],
];

/** What the cause's code means, and the words in the first message that need it. */
export function termBlocks({ summary, causes: [cause], fixes: [fix] }: Diagnosis): Block[] {
  if (!cause) return [];
  const said = `${summary} ${fix?.title ?? ''}`.replace(/`[^`]*`/g, '');
  const terms = TERMS.flatMap(([pattern, meaning]) => (pattern.test(said) ? meaning : [])).slice(0, MOST_TERMS);
  const meaning = meaningOf(cause.code);
  const lines = [...(meaning ? [`${code(cause.code)}: ${words(meaning)}`] : []), ...terms];
  return lines.length > 0 ? [context(lines.join('\n'))] : [];
}
