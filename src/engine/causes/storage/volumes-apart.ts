import { list, named, say, type Text } from '../../../model/text.js';
import { claimRef, confinementsOf, confines, whereWords } from '../../facts/volume-confinement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const volumesApart: CauseDefinition = {
  code: 'volumes-apart',
  meaning: "The pod's volumes are in different zones or on different nodes, so no node can have them all.",
  cure: 'Move one of them by a snapshot. A class with `WaitForFirstConsumer` keeps it from happening again.',
  stages: ['unscheduled'],
  async find(context) {
    const { placement, namespace } = context;
    const confinements = await confinementsOf(context);
    if (confinements.length < 2 || confinements.some(({ within }) => within.length === 0)) return undefined;
    if (placement.all.some(({ blockers }) => !blockers.some(confines))) return undefined;
    const places = confinements.map(
      (each): Text => say`claim ${named(claimRef(namespace, each.claim))} is in ${whereWords(each)}`,
    );
    return {
      summary: say`The pod's volumes are in different places, and no node can have them all: ${list(places, 3)}.`,
      chain: [
        say`One node must be able to attach every volume of the pod.`,
        ...places.slice(0, 6).map((place) => say`The volume for ${place}.`),
      ],
      proposals: [advise(say`Move one volume to where the others are, through a class with ${'WaitForFirstConsumer'}`)],
    };
  },
};
