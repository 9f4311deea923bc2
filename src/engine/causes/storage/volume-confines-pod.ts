import { labelOf } from '../../../model/labels.js';
import { purposeOf } from '../../../model/taints.js';
import type { Blocker, Verdict } from '../../filters/blocker.js';
import type { Investigation } from '../../investigation.js';
import { describeBlocker } from '../../matrix/index.js';
import { advise, editTemplate, type Proposal } from '../../proposal.js';
import { count, list, named, say, type Text } from '../../text.js';
import type { CauseDefinition } from '../cause.js';
import { type Confinement, confinementsOf, confines, whereWords } from './confinement.js';
import { claimRef } from './words.js';

function leadWords({ namespace }: Investigation, confinement: Confinement): Text {
  const claim = named(claimRef(namespace, confinement.claim));
  const where = whereWords(confinement);
  switch (confinement.blocker.reason) {
    case 'volume-elsewhere':
      return say`The volume of claim ${claim} ties the pod to ${where}`;
    case 'no-volume':
      return say`Claim ${claim} can get a free volume only on ${where}`;
    case 'no-capacity':
      return say`There is enough free storage for claim ${claim} only on ${where}`;
    default:
      return say`The ${'allowedTopologies'} of its StorageClass let claim ${claim} have a volume only on ${where}`;
  }
}

/** A cordon brings a taint with it, which need not be said twice. */
function obstacleWords({ blockers }: Verdict): Text {
  const isEcho = (blocker: Blocker) =>
    blocker.reason === 'untolerated' && blocker.taints.every((taint) => purposeOf(taint) === 'cordon');
  const words = blockers.filter((blocker) => !isEcho(blocker) || blockers.length === 1).map(describeBlocker);
  return list(words, 2);
}

function isOutOfService({ node }: Verdict): boolean {
  return node.cordoned || !node.ready;
}

/** Points the selector at the volume's node; only a plain `nodeSelector` has one obvious correction. */
function followVolume({ pod }: Investigation, { node, blockers }: Verdict): Proposal[] {
  const keys = blockers.flatMap((blocker) =>
    blocker.reason === 'not-selected' ? blocker.unmet.map(({ key }) => key) : [],
  );
  if (keys.length === 0 || keys.some((key) => labelOf(pod.spec.nodeSelector, key) === undefined)) return [];
  const changed = keys.map((key) => [key, labelOf(node.labels, key)] as const);
  const words = changed.map(([key, value]) => (value === undefined ? say`drop ${key}` : say`set ${key} to ${value}`));
  return [
    {
      title: say`In ${'nodeSelector'}, ${list(words)}, to follow the volume`,
      fidelity: changed.some(([, value]) => value === undefined) ? 'drops' : 'relaxes',
      changes: [
        editTemplate(({ spec }) => {
          for (const [key, value] of changed) {
            if (value === undefined) delete spec.nodeSelector?.[key];
            else spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
          }
        }),
      ],
    },
  ];
}

export const volumeConfinesPod: CauseDefinition = {
  code: 'volume-confines-pod',
  meaning:
    'The pod would fit elsewhere, but its volume ties it to nodes that are full, cordoned, down or not selected.',
  cure: 'Make one of those nodes usable, or add one beside the volume.',
  stages: ['unscheduled'],
  async find(investigation) {
    const { placement } = investigation;
    const [confinement] = (await confinementsOf(investigation))
      .filter(({ blocker }) => blocker.reason !== 'claim-selected-other-node')
      .sort((a, b) => a.within.length - b.within.length);
    if (!confinement) return undefined;
    const homes = placement.all
      .filter(({ blockers }) => !blockers.some(confines))
      .sort((a, b) => a.blockers.length - b.blockers.length);
    const otherwiseFit = placement.all.filter(({ blockers }) => blockers.every(confines));
    const [best] = homes;
    if (!best) return undefined;
    const selected = homes.some(({ blockers }) => !blockers.some(({ reason }) => reason === 'not-selected'));
    if (otherwiseFit.length === 0 && (selected || placement.intended.length === 0)) return undefined;
    const lead = leadWords(investigation, confinement);
    const which =
      homes.length === 1
        ? say`node ${best.node.name}`
        : say`none of its ${count(homes.length, 'node')} can take the pod: the nearest, ${best.node.name},`;
    const away = homes.every(isOutOfService);
    return {
      rank: 'root',
      weight: 0.5,
      sparesTemplate: away,
      summary: say`${lead}, and ${which} ${obstacleWords(best)}.`,
      chain: [
        say`${count(placement.all.length - homes.length, 'node')} cannot reach the pod's storage; the pod would otherwise fit on ${otherwiseFit.length}.`,
        say`${lead}.`,
        ...homes.slice(0, 3).map((home) => say`Node ${home.node.name} ${obstacleWords(home)}.`),
      ],
      proposals: [
        ...(selected ? [] : followVolume(investigation, best)),
        advise(
          say`${away ? say`Bring back` : say`Make usable for this pod`} ${whereWords(confinement)}, or add a node that can reach the volume`,
        ),
      ],
    };
  },
};
