import type { Node } from '../../../model/node.js';
import { timeOf } from '../../../model/raw.js';
import { CORDON_TAINT } from '../../../model/taints.js';
import type { Investigation } from '../../investigation.js';
import { lastWriterOf } from '../../node-history.js';
import { duration, NOTHING, plain, say, type Text } from '../../text.js';
import { drainerOf } from './drain.js';

/** " by kured 2 hours ago", as far as the API shows either. */
export async function whoCordoned(
  node: Node,
  { lookup, now }: Investigation,
): Promise<{ byWhom: Text; since: number | undefined }> {
  const writer = await lastWriterOf('unschedulable', node.name, lookup);
  const since = timeOf(node.taints.find(({ key }) => key === CORDON_TAINT.key)?.timeAdded) ?? writer?.at;
  const drainer = drainerOf(node);
  const who = drainer ? say` by ${plain(drainer)}` : writer ? say` by ${writer.manager}` : NOTHING;
  return { byWhom: say`${who}${since ? say` ${duration(now - since)} ago` : NOTHING}`, since };
}
