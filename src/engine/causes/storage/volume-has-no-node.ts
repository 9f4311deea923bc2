import { named, say } from '../../../model/text.js';
import { claimRef, confinementsOf, placeWords, valuesLink } from '../../facts/volume-confinement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const volumeHasNoNode: CauseDefinition = {
  code: 'volume-has-no-node',
  meaning: "The pod's bound volume is in a zone, or on a node, where the cluster has no node.",
  cure: 'Add a node there, or restore the data to a new volume. No change to the template helps.',
  stages: ['unscheduled'],
  async find(context) {
    const { snapshot, namespace } = context;
    const stranded = (await confinementsOf(context)).find(
      ({ blocker, within }) => blocker.reason === 'volume-elsewhere' && within.length === 0,
    );
    if (stranded?.blocker.reason !== 'volume-elsewhere' || snapshot.lacks('Node')) return undefined;
    const { volume: name, unmet } = stranded.blocker;
    const volume = { apiVersion: 'v1', kind: 'PersistentVolume', name };
    const claim = named(claimRef(namespace, stranded.claim));
    const place = placeWords(unmet);
    const local = unmet.some(({ key }) => /(hostname|^metadata\.name|node|nodename)$/.test(key));
    return {
      summary: local
        ? say`The volume of claim ${claim} is local to ${place}, and no such node exists any longer. The pod can run nowhere else.`
        : say`The volume of claim ${claim} can only be used in ${place}, where the cluster has no node.`,
      chain: [
        say`The pod must run where the volume of its claim ${claim} can be attached.`,
        say`The claim is bound to volume ${named(volume)}, which is tied to ${place}.`,
        ...unmet.slice(0, 1).map((requirement) => valuesLink(snapshot.nodes, requirement)),
      ],
      root: volume,
      proposals: local
        ? [
            advise(say`Bring back ${place} with its disk`),
            advise(
              say`If the data is lost or held elsewhere too, delete claim ${claim} and the pod by hand, to start with an empty volume`,
            ),
          ]
        : [
            advise(say`Add a node in ${place}`),
            advise(say`Restore a snapshot of volume ${named(volume)} where there are nodes`),
          ],
    };
  },
};
