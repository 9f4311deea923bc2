import type { Claim, RawObject, Volume } from '../../../model/raw.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { say } from '../../../model/text.js';
import { boundPair } from '../../facts/claim-binding.js';
import { canProvision, classOf, mismatchesWith, sizeOf, waitsForConsumer } from '../../filters/claims.js';
import { driverOfProvisioner } from '../../filters/in-tree.js';
import { reachOfClass } from '../../filters/volume-topology.js';
import type { Proposal } from '../../proposals/proposal.js';

function provisionedFor(claim: Claim, snapshot: Snapshot): Volume | undefined {
  const storageClass = classOf(claim, snapshot);
  if (!storageClass || !canProvision(storageClass)) return undefined;
  const name = `future-${claim.metadata.namespace}-${claim.metadata.name}`;
  const nodeSelectorTerms = reachOfClass(storageClass).map((requirements) => ({
    matchExpressions: requirements.map(({ key, operator, values = [] }) => ({ key, operator, values: [...values] })),
  }));
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      storageClassName: storageClass.metadata.name,
      accessModes: claim.spec?.accessModes,
      capacity: claim.spec?.resources?.requests,
      csi: { driver: driverOfProvisioner(storageClass.provisioner), volumeHandle: name },
      nodeAffinity: storageClass.allowedTopologies?.length ? { required: { nodeSelectorTerms } } : undefined,
    },
  };
}

/** What becomes of these unbound claims, and whether that rests on a provisioner. */
export function settlement(claims: readonly Claim[], snapshot: Snapshot): Pick<Proposal, 'settlesTo' | 'assumption'> {
  const taken = new Set<Volume>();
  let provisioner: string | undefined;
  const settlesTo = claims.flatMap((claim): RawObject[] => {
    const mismatchesOf = mismatchesWith(claim);
    const { volumeName, storageClassName = '' } = claim.spec ?? {};
    const [existing] = snapshot.tables.volumes
      .by('class', storageClassName)
      .filter((volume) => !taken.has(volume) && mismatchesOf(volume).length === 0)
      .filter(({ metadata }) => !volumeName || metadata.name === volumeName)
      .sort((a, b) => Number(sizeOf(a) - sizeOf(b)));
    const volume = existing ?? provisionedFor(claim, snapshot);
    if (existing) taken.add(existing);
    else provisioner ??= volume?.spec?.csi?.driver;
    return volume && !waitsForConsumer(claim, snapshot) ? boundPair(claim, volume) : [claim];
  });
  return {
    settlesTo,
    assumption: provisioner ? say`It assumes that ${provisioner} provisions the volume.` : undefined,
  };
}
