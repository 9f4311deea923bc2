import { same } from '../../../model/difference.js';
import { nodeRef, podRef } from '../../../model/reference.js';
import { list, named, say, type Text } from '../../../model/text.js';
import { lacksOnlyRoom } from '../../facts/shortfall.js';
import { claimRef } from '../../facts/volume-confinement.js';
import type { Verdict } from '../../filters/blocker.js';
import { amountOf, shortagesOf, unrequested } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Proposal } from '../../proposals/proposal.js';

/** For a pod whose bound volume is on one node that is in service: no new node can help it. */
export function curesOnOneNode(
  home: Verdict,
  claimName: string,
  { namespace, record, snapshot }: CauseContext,
): { links: Text[]; proposals: Proposal[] } | undefined {
  const [node, claim] = [named(nodeRef(home.node.name)), named(claimRef(namespace, claimName))];
  const moveVolume: Proposal = {
    ...advise(
      say`Give the pod a new volume on another node: delete its claim ${claim} and then the pod, so that both are created again`,
    ),
    warnings: [
      say`The data on that volume is lost. Do this only if it is still empty, or the application restores it from its other replicas.`,
    ],
  };
  if (lacksOnlyRoom(home)) {
    const lacking = shortagesOf(home).map((shortage) =>
      amountOf(shortage.resource, shortage.needed - unrequested(shortage)),
    );
    const isSmall = shortagesOf(home).some(({ needed, allocatable }) => needed > allocatable);
    const makeRoom = advise(say`Free ${list(lacking)} on ${node}, where the volume is, by moving other pods off it`);
    return { links: [], proposals: isSmall ? [moveVolume] : [makeRoom, moveVolume] };
  }
  const rival = home.blockers.flatMap((blocker) =>
    blocker.plugin === 'InterPodAffinity' && 'holder' in blocker ? [blocker.holder] : [],
  )[0];
  if (!rival) return undefined;
  const other = named(podRef(rival));
  const volumeOf = (name: string, of = record) =>
    snapshot.tables.volumes.get(snapshot.claim(of.namespace, name)?.spec?.volumeName ?? '');
  const own = volumeOf(claimName);
  const isTiedToo = rival.claims.some(({ name }) =>
    same(volumeOf(name, rival)?.spec?.nodeAffinity, own?.spec?.nodeAffinity),
  );
  if (!isTiedToo) {
    return {
      links: [],
      proposals: [advise(say`Move ${other} off ${node}: it has no volume that keeps it there`), moveVolume],
    };
  }
  const className = own?.spec?.storageClassName ?? '';
  const storageClass = snapshot.tables.storageClasses.get(className);
  const bindsEarly = storageClass && storageClass.volumeBindingMode !== 'WaitForFirstConsumer';
  const early = say`The StorageClass ${className} makes a volume before its pod has a node, so a new one may land there again unless the class is replaced by one with ${'volumeBindingMode: WaitForFirstConsumer'}.`;
  return {
    links: [say`The volume of ${other} is on ${node} too, so neither pod can move.`],
    proposals: [{ ...moveVolume, warnings: [...(moveVolume.warnings ?? []), ...(bindsEarly ? [early] : [])] }],
  };
}
