import type { Claim, Volume } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { list, named, say } from '../../../model/text.js';
import { boundPair, reservationFor } from '../../facts/claim-binding.js';
import { claimsInState } from '../../facts/claim-state.js';
import { claimRef } from '../../facts/volume-confinement.js';
import { advise, editObject, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

const formerClaim = ({ spec }: Volume) => claimRef(spec?.claimRef?.namespace ?? '', spec?.claimRef?.name ?? '');

function hadSameName(volume: Volume, { metadata }: Claim): boolean {
  const { namespace, name } = formerClaim(volume);
  return namespace === metadata.namespace && name === metadata.name;
}

/** Reserving it, rather than freeing it, keeps any other waiting claim from getting the data. */
function handOver(volume: Volume, claim: Claim): Proposal {
  return {
    title: say`Clear the stale ${'claimRef'} of volume ${named(volume)}, and reserve it for claim ${named(claim)}`,
    fidelity: 'corrects',
    changes: [
      editObject<Volume>(refOf(volume), ({ spec }) => {
        if (spec) spec.claimRef = reservationFor(claim);
      }),
    ],
    settlesTo: boundPair(claim, volume),
    warnings: [say`The volume's old data, from claim ${named(formerClaim(volume))}, comes with it.`],
  };
}

export const volumeReleased: CauseDefinition = {
  code: 'volume-released',
  meaning: 'The volume that fits is Released: its `claimRef` still points at a claim that was deleted.',
  cure: "Clear the stale `claimRef`. The volume's old data comes with it.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'released');
    if (!state) return undefined;
    const { claim, volumes } = state;
    const namesakes = volumes.filter((volume) => hadSameName(volume, claim));
    const [volume, ...others] = namesakes.length > 0 ? namesakes : volumes;
    if (!volume) return undefined;
    const former = hadSameName(volume, claim)
      ? say`an earlier claim of the same name`
      : say`claim ${named(formerClaim(volume))}`;
    // Under any other policy, something may be wiping or deleting the disk at this moment.
    const retained = (volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain') === 'Retain';
    const byHand = retained
      ? say`Pick the volume with the right data, and remove its ${'spec.claimRef'}`
      : say`Let volume ${named(volume)} be reclaimed and provide a new one, or set its reclaim policy to ${'Retain'} to keep it`;
    return claimFinding(context, claim, {
      summary: say`Volume ${named(volume)} would fit claim ${named(claim)} but is Released: its ${'claimRef'} still points at ${former}, which was deleted.`,
      links: [
        say`Volume ${named(volume)} fits, but is in phase ${volume.status?.phase ?? ''}.`,
        ...(others.length > 0 ? [say`The same goes for ${list(others.map(named), 3)}.`] : []),
        say`Its ${'spec.claimRef'} keeps the UID of ${former}; Kubernetes never binds a volume with old data by itself.`,
      ],
      root: refOf(volume),
      proposals: [retained && others.length === 0 ? handOver(volume, claim) : advise(byHand)],
    });
  },
};
