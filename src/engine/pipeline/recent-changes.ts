import { found } from '../../model/lookup.js';
import { timeOf } from '../../model/raw.js';
import { nodeRef } from '../../model/reference.js';
import { formatTaint, purposeOf } from '../../model/taints.js';
import { duration, list, named, plain, say, type Text } from '../../model/text.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { lastWriterOf } from '../facts/node-history.js';
import { blockedBy } from '../facts/placement.js';
import { earlierRevision } from '../facts/revisions.js';
import { describeTemplateChanges } from '../facts/template-changes.js';
import type { CauseContext } from './context.js';

/** How long before the pod a change to a node still counts as "just before". */
const JUST_BEFORE = 60 * 60_000;
/** Taints that a node registers with are no news. */
const REGISTRATION = 60_000;

async function templateChange(context: CauseContext): Promise<Text[]> {
  const { workload, lookup } = context;
  const earlier = await earlierRevision(context);
  const object = earlier && workload && found(await lookup.get<RawWorkload>(workload));
  const template = object && templateOf(object);
  const changes = earlier && template ? describeTemplateChanges(earlier.template, template) : [];
  if (!earlier || changes.length === 0) return [];
  const which = plain(earlier.healthy ? 'the last healthy revision' : 'the previous revision');
  return [say`Since ${which} (${earlier.number}), ${list(changes, 3)}.`];
}

async function newTaint({ placement, record, now, lookup }: CauseContext): Promise<Text[]> {
  const [tainted] = blockedBy(placement.nearest, 'TaintToleration');
  const taint = tainted?.by[0]?.taints.find((candidate) => purposeOf(candidate) !== 'cordon');
  if (!tainted || !taint) return [];
  const node = named(nodeRef(tainted.node.name));
  const addedAt = timeOf(taint.timeAdded);
  const writer = addedAt ? undefined : await lastWriterOf('taints', tainted.node.name, lookup);
  const at = addedAt ?? writer?.at ?? 0;
  if (at < record.createdAt - JUST_BEFORE || at < tainted.node.createdAt + REGISTRATION) return [];
  return writer
    ? [
        say`The taints of ${node}, now with ${formatTaint(taint)}, were last written by ${writer.manager} ${duration(now - at)} ago.`,
      ]
    : [say`${node} got the taint ${formatTaint(taint)} ${duration(now - at)} ago.`];
}

/** What changed just before the pod got stuck, as far as the API shows it. */
export async function recentChanges(context: CauseContext): Promise<Text[]> {
  return (await Promise.all([templateChange(context), newTaint(context)])).flat();
}
