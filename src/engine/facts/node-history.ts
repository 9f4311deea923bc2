import { valueAt } from '../../model/difference.js';
import { found, type Lookup } from '../../model/lookup.js';
import { type RawNode, timeOf } from '../../model/raw.js';
import { nodeRef } from '../../model/reference.js';

/**
 * Who last wrote a field of a node's spec, from its managedFields. The time is that of the writer's last change to the
 * node, so the field may be older.
 */
export async function lastWriterOf(
  field: 'unschedulable' | 'taints',
  nodeName: string,
  lookup: Lookup,
): Promise<{ manager: string; at: number | undefined } | undefined> {
  const node = found(await lookup.get<RawNode>(nodeRef(nodeName)));
  const entry = node?.metadata.managedFields?.find(({ fieldsV1 }) => valueAt(fieldsV1, ['f:spec', `f:${field}`]));
  return entry?.manager ? { manager: entry.manager, at: timeOf(entry.time) } : undefined;
}
