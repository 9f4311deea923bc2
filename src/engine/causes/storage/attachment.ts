import type { ClusterEvent } from '../../../model/event.js';
import { isFinished, type Pod } from '../../../model/pod.js';
import type { Claim, Volume } from '../../../model/raw.js';
import { named, say, type Text } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { reachedContainers, setupOf } from '../../facts/kubelet/setup.js';
import { eventEvidence, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';

/** A volume for one node at a time, which another node has. */
export interface Contention {
  readonly claim: Claim;
  readonly volume: Volume;
  /** Undefined where only the event tells of it. */
  readonly nodeName: string | undefined;
  /** The pod that uses it there. */
  readonly holder: Pod | undefined;
  readonly nodeIsDead: boolean;
  readonly event: ClusterEvent | undefined;
}

function contentionFor(context: CauseContext, claim: Claim, volume: Volume): Contention | undefined {
  const { snapshot, namespace, record } = context;
  const attachedTo = snapshot.tables.volumeAttachments
    .by('volume', volume.metadata.name)
    .filter(({ status }) => status?.attached)
    .map(({ spec }) => spec.nodeName);
  if (attachedTo.includes(record.nodeName ?? '')) return undefined;
  const { event } =
    setupOf(context).volumes.find(
      (fault) => fault.problem === 'held' && (record.claims.length === 1 || fault.volume === volume.metadata.name),
    ) ?? {};
  const exclusive = !volume.spec?.accessModes?.some((mode) => mode.endsWith('Many'));
  if (!event && !(exclusive && attachedTo.length > 0)) return undefined;
  const [holder] = snapshot
    .podsUsingClaim(namespace, claim.metadata.name)
    .filter((pod) => pod.nodeName && pod.nodeName !== record.nodeName && !isFinished(pod))
    .filter((pod) => attachedTo.length === 0 || attachedTo.includes(pod.nodeName ?? ''))
    .sort(
      (a, b) =>
        Number(a.terminating) - Number(b.terminating) || Number(b.phase === 'Running') - Number(a.phase === 'Running'),
    );
  const nodeName = holder?.nodeName ?? attachedTo[0];
  const node = snapshot.node(nodeName ?? '');
  const nodeIsDead = nodeName !== undefined && (node ? !node.ready : !snapshot.lacks('Node'));
  return { claim, volume, nodeName, holder, nodeIsDead, event };
}

export const contentionOf = memoize(async (context: CauseContext): Promise<Contention | undefined> => {
  const { snapshot, namespace, record, pod } = context;
  if (reachedContainers(pod)) return undefined;
  return record.claims.flatMap(({ name }) => {
    const claim = snapshot.claim(namespace, name);
    const volume = snapshot.tables.volumes.get(claim?.spec?.volumeName ?? '');
    return (claim && volume && contentionFor(context, claim, volume)) ?? [];
  })[0];
});

export function contentionFinding(
  { pod }: CauseContext,
  { claim, volume, event }: Contention,
  { links, ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links: Text[] },
): Finding {
  return {
    chain: [
      say`Volume ${named(volume)} of claim ${named(claim)} cannot be attached to ${nodeWords(pod)}: it attaches to one node at a time (Multi-Attach).`,
      ...links,
    ],
    evidence: event ? [eventEvidence(event)] : [],
    ...finding,
  };
}
