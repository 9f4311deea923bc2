import { labelOf } from '../../../model/labels.js';
import { purposeOf } from '../../../model/taints.js';
import { count, list, say, type Text } from '../../../model/text.js';
import { confines, isNodeLocal, tieOf, whereWords } from '../../facts/volume-confinement.js';
import type { Blocker, Verdict } from '../../filters/blocker.js';
import { describeBlocker } from '../../node-report/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { curesOnOneNode } from './confined-cures.js';

/** A cordon brings a taint with it, which need not be said twice. */
function obstacleWords({ blockers }: Verdict): Text {
  const isEcho = (blocker: Blocker) =>
    blocker.reason === 'untolerated' && blocker.taints.every((taint) => purposeOf(taint) === 'cordon');
  const isMutual = (blocker: Blocker) =>
    blocker.reason === 'existing-anti-affinity' && blockers.some(({ reason }) => reason === 'anti-affinity');
  const words = blockers
    .filter((blocker) => (!isEcho(blocker) && !isMutual(blocker)) || blockers.length === 1)
    .map(describeBlocker);
  return list(words, 2);
}

function isOutOfService({ node }: Verdict): boolean {
  return node.cordoned || !node.ready;
}

/** Points the selector at the volume's node; only a plain `nodeSelector` has one obvious correction. */
function followVolume({ pod }: CauseContext, { node, blockers }: Verdict): Proposal[] {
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
  async find(context) {
    const { placement } = context;
    const tie = await tieOf(context);
    if (!tie) return undefined;
    const { confinement, words: lead } = tie;
    const homes = placement.all
      .filter(({ blockers }) => !blockers.some(confines))
      .sort((a, b) => a.blockers.length - b.blockers.length);
    const otherwiseFit = placement.all.filter(({ blockers }) => blockers.every(confines));
    const [best] = homes;
    if (!best) return undefined;
    const selected = homes.some(({ blockers }) => !blockers.some(({ reason }) => reason === 'not-selected'));
    if (otherwiseFit.length === 0 && (selected || placement.intended.length === 0)) return undefined;
    const which =
      homes.length === 1
        ? say`node ${best.node.name}`
        : say`none of its ${count(homes.length, 'node')} can take the pod: the nearest, ${best.node.name},`;
    const cures =
      isNodeLocal(confinement.blocker) && homes.length === 1 && !isOutOfService(best)
        ? curesOnOneNode(best, confinement.claim, context)
        : undefined;
    return {
      variant: homes.every(isOutOfService) ? 'outage' : undefined,
      summary: say`${lead}, and ${which} ${obstacleWords(best)}.`,
      chain: [
        say`The pod's storage rules out ${count(placement.all.length - homes.length, 'node')}, of which ${otherwiseFit.length} would otherwise take it.`,
        say`${lead}.`,
        ...homes.slice(0, 3).map((home) => say`Node ${home.node.name} ${obstacleWords(home)}.`),
        ...(cures?.links ?? []),
      ],
      proposals: [
        ...(selected ? [] : followVolume(context, best)),
        ...(cures?.proposals ?? [
          advise(say`Have a usable node with room where the volume is: ${whereWords(confinement)}`),
        ]),
      ],
    };
  },
};
