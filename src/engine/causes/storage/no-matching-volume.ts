import { formatSelector } from '../../../model/labels.js';
import type { Claim, Volume } from '../../../model/raw.js';
import { list, NOTHING, named, say, type Text } from '../../../model/text.js';
import { claimsInState, wouldServe } from '../../facts/claim-state.js';
import { claimRef } from '../../facts/volume-confinement.js';
import { classNameOf, type Mismatch, mismatchesWith, sizeOf, sizeWanted } from '../../filters/claims.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding, sizeWords } from './claim-finding.js';
import { volumeOfOtherClass } from './class-choice.js';
import { reclass } from './reclass.js';

const classWords = (object: Claim | Volume) =>
  classNameOf(object) ? say`class ${classNameOf(object)}` : say`no class`;
const holderOf = ({ spec }: Volume) => claimRef(spec?.claimRef?.namespace ?? '', spec?.claimRef?.name ?? '');
const modesOf = ({ spec }: Claim | Volume) => list(spec?.accessModes ?? []);

/** Each completes a sentence that starts with the volume. */
const FAILINGS: Record<Mismatch, (volume: Volume, claim: Claim) => Text> = {
  class: (volume, claim) => say`has ${classWords(volume)} where the claim has ${classWords(claim)}`,
  claimed: (volume) => say`belongs to claim ${named(holderOf(volume))}`,
  deleting: () => say`is being deleted`,
  size: (volume, claim) =>
    say`is too small (${sizeWords(sizeOf(volume))}, where ${sizeWords(sizeWanted(claim))} is needed)`,
  'volume-mode': (volume, claim) =>
    say`has ${'volumeMode'} ${volume.spec?.volumeMode ?? 'Filesystem'}, not ${claim.spec?.volumeMode ?? 'Filesystem'}`,
  'attributes-class': () => say`has another ${'volumeAttributesClassName'}`,
  'not-available': (volume) => say`is in phase ${volume.status?.phase ?? 'Pending'}`,
  selector: (_, claim) => say`lacks the labels ${formatSelector(claim.spec?.selector)} that the claim selects`,
  'access-modes': (volume, claim) => say`offers access mode ${modesOf(volume)}, not ${modesOf(claim)}`,
};

function failingWords(volume: Volume, claim: Claim): Text {
  const reasons = mismatchesWith(claim)(volume).filter(
    (reason) => reason !== 'not-available' || !volume.spec?.claimRef,
  );
  return say`${named(volume)} ${list(
    reasons.map((reason) => FAILINGS[reason](volume, claim)),
    2,
  )}`;
}

/** Who took a volume that would have served, and whether a smaller one would have done for them. */
function takenWords({ snapshot }: CauseContext, volume: Volume): Text {
  const holder = holderOf(volume);
  const taker = snapshot.claim(holder.namespace ?? '', holder.name);
  const modest =
    taker && sizeWanted(taker) < sizeOf(volume) ? say`, which asked for only ${sizeWords(sizeWanted(taker))}` : NOTHING;
  return say`${named(volume)} (${sizeWords(sizeOf(volume))}) would fit, but is taken by ${say`claim ${named(holder)}${modest}`}`;
}

async function takeItsClass(context: CauseContext, claim: Claim, volume: Volume | undefined): Promise<Proposal[]> {
  if (!volume || mismatchesWith(claim)(volume).join() !== 'class') return [];
  const proposal = (await reclass(context, claim))(
    classNameOf(volume),
    claim.spec?.volumeName ? 'corrects' : 'relaxes',
  );
  return [
    { ...proposal, warnings: [...(proposal.warnings ?? []), say`Any data on volume ${named(volume)} comes with it.`] },
  ];
}

export const noMatchingVolume: CauseDefinition = {
  code: 'no-matching-volume',
  meaning: 'No provisioner serves the claim, and no free volume matches it. The answer says which property fails.',
  cure: 'Create a PersistentVolume that matches, or recreate the claim to match one that is free.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'unmatched');
    if (!state) return undefined;
    const { claim, volumes } = state;
    const pinned = Boolean(claim.spec?.volumeName);
    const mismatchesOf = mismatchesWith(claim);
    const otherClass = pinned ? volumes[0] : volumeOfOtherClass(context, claim);
    const free = [
      ...new Set([
        ...volumes.filter((volume) => pinned || volume.status?.phase !== 'Bound'),
        ...(otherClass ? [otherClass] : []),
      ]),
    ]
      .sort((a, b) => mismatchesOf(a).length - mismatchesOf(b).length || Number(sizeOf(b) - sizeOf(a)))
      .slice(0, 3)
      .map((volume) => failingWords(volume, claim));
    const taken = volumes
      .filter((volume) => volume.status?.phase === 'Bound')
      .filter(wouldServe(claim))
      .slice(0, 2)
      .map((volume) => takenWords(context, volume));
    const reasons = [...free.slice(0, 1), ...taken.slice(0, 1)].map((words) => say` Volume ${words}.`);
    const size = sizeWords(sizeWanted(claim));
    const noneFree = say` No volume with ${classWords(claim)} is free, and nothing provisions one.`;
    return claimFinding(context, claim, {
      summary: say`No PersistentVolume matches claim ${named(claim)} (${size}).${reasons[0] ?? noneFree}${reasons[1] ?? NOTHING}`,
      links: [
        pinned
          ? say`The claim names its volume in ${'volumeName'}, so no other will do.`
          : say`It needs an existing volume, as none is provisioned for it: ${size}, ${modesOf(claim)}, with ${classWords(claim)}.`,
        ...[...free, ...taken].map((words) => say`Volume ${words}.`),
      ],
      proposals: [
        ...(await takeItsClass(context, claim, otherClass)),
        advise(
          pinned
            ? say`Make the claim and its volume agree; a claim must be created again to change`
            : say`Create a PersistentVolume of at least ${size}, ${modesOf(claim)}, with ${classWords(claim)}`,
        ),
      ],
    });
  },
};
