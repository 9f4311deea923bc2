import { parseAmount } from '../../../model/quantity.js';
import type { Claim } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { kinded, named, say } from '../../../model/text.js';
import { confinementsOf, placeWords, valuesLink } from '../../facts/volume-confinement.js';
import { classNameOf, classOf, mismatchesWith, sizeWanted } from '../../filters/claims.js';
import { reaches, reachOfClass, reachOfVolume } from '../../filters/volume-topology.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding, sizeWords } from './claim-finding.js';
import { classProposals } from './class-choice.js';

function outsideTopology(context: CauseContext, claim: Claim): Finding | undefined {
  const { snapshot } = context;
  const storageClass = classOf(claim, snapshot);
  const [allowed = []] = storageClass ? reachOfClass(storageClass) : [];
  const place = placeWords(allowed);
  return (
    storageClass &&
    claimFinding(context, claim, {
      summary: say`The ${'allowedTopologies'} of ${kinded(storageClass)} let claim ${named(claim)} be provisioned only in ${place}, and no node matches that.`,
      links: [
        say`Its class provisions only in ${place}.`,
        ...allowed.slice(0, 1).map((each) => valuesLink(snapshot.nodes, each)),
      ],
      root: refOf(storageClass),
      proposals: [advise(say`Add a node in ${place}, or recreate the class with other ${'allowedTopologies'}`)],
    })
  );
}

function withoutCapacity(context: CauseContext, claim: Claim): Finding {
  const pools = context.snapshot.tables.storageCapacities.by('class', classNameOf(claim));
  const [largest = 0n] = pools
    .map(({ maximumVolumeSize, capacity }) => parseAmount('storage', maximumVolumeSize ?? capacity ?? 0))
    .sort((a, b) => Number(b - a));
  const size = sizeWords(sizeWanted(claim));
  const report =
    pools.length > 0
      ? say`the most that its driver reports in one place is ${sizeWords(largest)}`
      : say`its driver has reported no capacity at all`;
  return claimFinding(context, claim, {
    summary: say`No node has enough free storage of class ${classNameOf(claim)} for claim ${named(claim)}: it needs ${size}, and ${report}.`,
    links: [say`The scheduler goes by the driver's CSIStorageCapacity objects: ${report}.`],
    proposals: [
      advise(
        pools.length > 0
          ? say`Add storage, or create the claim again with less than ${size}`
          : say`Check that the driver's controller runs, and publishes its capacity`,
      ),
    ],
  });
}

function freeVolumeElsewhere(context: CauseContext, claim: Claim): Finding | undefined {
  const { snapshot, record } = context;
  const mismatchesOf = mismatchesWith(claim);
  const volume = snapshot.tables.volumes
    .by('class', classNameOf(claim))
    .find((each) => mismatchesOf(each).length === 0);
  if (!volume) return undefined;
  const reach = reachOfVolume(volume);
  const [needs = []] = reach;
  if (record.claims.length > 1 && snapshot.nodes.some(({ labels }) => reaches(reach, labels))) {
    return claimFinding(context, claim, {
      summary: say`No node has a free volume for each of the pod's claims: ${named(volume)} would fit claim ${named(claim)}, but another of them needs it too.`,
      links: [say`Class ${classNameOf(claim)} provisions nothing, and each volume serves one claim.`],
      proposals: [advise(say`Create another PersistentVolume of class ${classNameOf(claim)} on the same node`)],
    });
  }
  return claimFinding(context, claim, {
    summary: say`Volume ${named(volume)} would fit claim ${named(claim)}, but its node affinity ties it to ${placeWords(needs)}, and no node matches that.`,
    links: [
      say`The free volume ${named(volume)} can only be used on ${placeWords(needs)}.`,
      ...needs.slice(0, 1).map((each) => valuesLink(snapshot.nodes, each)),
    ],
    root: refOf(volume),
    proposals: [
      advise(say`Create volume ${named(volume)} again, with the node affinity of the node that has its disk`),
    ],
  });
}

export const storageOutOfReach: CauseDefinition = {
  code: 'storage-out-of-reach',
  meaning:
    "No node can get a volume for the claim: by the class's `allowedTopologies`, the reported capacity, or the free volumes' node affinity.",
  cure: 'Add a node or storage where it is allowed, correct the volume, or use another class.',
  stages: ['unscheduled'],
  async find(context) {
    const { snapshot, namespace, placement } = context;
    for (const { claim: name, blocker, within } of await confinementsOf(context)) {
      const claim = snapshot.claim(namespace, name);
      if (!claim || within.length > 0) continue;
      const lacksRoom = placement.all.some(({ blockers }) =>
        blockers.some((each) => each.reason === 'no-capacity' && each.claim === name),
      );
      const explain = { 'no-volume': freeVolumeElsewhere, 'topology-not-allowed': outsideTopology }[
        blocker.reason as string
      ];
      const finding = (lacksRoom ? withoutCapacity : explain)?.(context, claim);
      if (!finding) continue;
      const others = blocker.reason === 'no-volume' ? [] : await classProposals(context, claim, undefined);
      return { ...finding, proposals: [...(finding.proposals ?? []), ...others] };
    }
    return undefined;
  },
};
