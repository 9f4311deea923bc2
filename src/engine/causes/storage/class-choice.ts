import { isPending } from '../../../model/pod.js';
import type { Claim, StorageClass, Volume } from '../../../model/raw.js';
import { podRef, refOf } from '../../../model/reference.js';
import { list, named, say } from '../../../model/text.js';
import { defaultClass } from '../../facts/claim-binding.js';
import { classNameOf, mismatchesWith } from '../../filters/claims.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Change, type Proposal } from '../../proposals/proposal.js';
import { usableClasses } from './classes.js';
import { claimTemplateOf, reclass, withPeers } from './reclass.js';
import { settlement } from './settle.js';

/** A free volume that would serve the claim if their classes were the same; none if such volumes differ in class. */
export function volumeOfOtherClass({ snapshot }: CauseContext, claim: Claim): Volume | undefined {
  const mismatchesOf = mismatchesWith(claim);
  const volumes = snapshot.tables.volumes
    .all()
    .filter((volume) => volume.status?.phase === 'Available' && mismatchesOf(volume).join() === 'class');
  return new Set(volumes.map(classNameOf)).size === 1 ? volumes[0] : undefined;
}

/** The default class, or the only one. */
export function obviousClass({ snapshot }: CauseContext, claim: Claim): StorageClass | undefined {
  const usable = usableClasses(snapshot, claim);
  const standard = defaultClass(snapshot);
  if (standard && usable.includes(standard)) return standard;
  return usable.length === 1 ? usable[0] : undefined;
}

/** Leaves the class to a person, where there is a choice. */
async function askForClass(context: CauseContext, claim: Claim, suggested?: string): Promise<Proposal[]> {
  const names = usableClasses(context.snapshot, claim)
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== classNameOf(claim));
  const moveTo = await reclass(context, claim);
  const [initial] = names.filter((name) => name !== suggested);
  if (!initial) return [];
  const sample = moveTo(initial, 'relaxes');
  if (sample.changes.length === 0) return suggested ? [] : [sample];
  const choices = list(names, 8, 'or');
  return [
    {
      ...advise(say`Choose a class for claim ${named(claim)}`),
      fidelity: 'relaxes',
      question: {
        id: `class/${claim.metadata.name}`,
        label: say`StorageClass for claim ${claim.metadata.name}`,
        initial,
        hint: say`${choices}`,
        answer: (value) => (names.includes(value.trim()) ? moveTo(value.trim(), 'relaxes') : say`Enter ${choices}.`),
      },
    },
  ];
}

/** A StatefulSet that was recreated with another class keeps the claims that it made before. */
async function renewFromTemplate(context: CauseContext, claim: Claim): Promise<Proposal[]> {
  const { snapshot, namespace } = context;
  const template = await claimTemplateOf(context, claim.metadata.name);
  const storageClassName = template?.spec?.storageClassName ?? defaultClass(snapshot)?.metadata.name;
  const usable = usableClasses(snapshot, claim).some(({ metadata }) => metadata.name === storageClassName);
  if (!template || !storageClassName || !usable || storageClassName === classNameOf(claim)) return [];
  const claims = withPeers(context, claim).filter(({ metadata }) =>
    metadata.name.startsWith(`${template.metadata?.name}-`),
  );
  const pods = claims.flatMap(({ metadata }) => snapshot.podsUsingClaim(namespace, metadata.name));
  if (!pods.every((pod) => isPending(pod) && !pod.nodeName)) return [];
  const renewed = claims.map((each) => ({ ...each, spec: { ...template.spec, storageClassName } }));
  return [
    {
      title: say`Delete the unbound claim ${named(claim)} and its pod, so that the StatefulSet makes both again with class ${storageClassName}`,
      fidelity: 'corrects',
      changes: [...claims.map(refOf), ...pods.map(podRef)].map((target): Change => ({ type: 'delete', target })),
      ...settlement(renewed, snapshot),
    },
  ];
}

/** The class that was probably meant, then a choice of the others. */
export async function classProposals(
  context: CauseContext,
  claim: Claim,
  meant: { name: string; fidelity: Proposal['fidelity'] } | undefined,
): Promise<Proposal[]> {
  const renewal = await renewFromTemplate(context, claim);
  if (renewal.length > 0) return renewal;
  const moveTo = await reclass(context, claim);
  return [...(meant ? [moveTo(meant.name, meant.fidelity)] : []), ...(await askForClass(context, claim, meant?.name))];
}

/** For a claim without a usable class: the obvious one, or else that of a free volume that fits. */
export function fallbackClass(context: CauseContext, claim: Claim, fidelity: Proposal['fidelity']) {
  const volume = volumeOfOtherClass(context, claim);
  const name = obviousClass(context, claim)?.metadata.name ?? (volume && classNameOf(volume));
  const links = volume
    ? [
        say`The free volume ${named(volume)} would fit, but ${classNameOf(volume) ? say`its class is ${classNameOf(volume)}` : say`it has no class`}.`,
      ]
    : [];
  return { meant: name === undefined ? undefined : { name, fidelity }, links };
}
