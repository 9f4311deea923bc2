import type { Node } from '../../../model/node.js';
import { timeOf } from '../../../model/raw.js';
import { CORDON_TAINT } from '../../../model/taints.js';
import { duration, NOTHING, plain, say, type Text } from '../../../model/text.js';
import { lastWriterOf } from '../../facts/node-history.js';
import type { CauseContext } from '../../pipeline/context.js';
import { drainerOf } from './drain.js';

/** " by kured 2 hours ago", as far as the API shows either. */
export async function whoCordoned(
  node: Node,
  { lookup, now }: CauseContext,
): Promise<{ byWhom: Text; since: number | undefined }> {
  const writer = await lastWriterOf('unschedulable', node.name, lookup);
  const since = timeOf(node.taints.find(({ key }) => key === CORDON_TAINT.key)?.timeAdded) ?? writer?.at;
  const drainer = drainerOf(node);
  const who = drainer ? say` by ${plain(drainer)}` : writer ? say` by ${writer.manager}` : NOTHING;
  return { byWhom: say`${who}${since ? say` ${duration(now - since)} ago` : NOTHING}`, since };
}
