import type { Snapshot } from '../../../model/snapshot.js';
import { correctionOf, mayBeMeantBy, tallyLabels } from '../../facts/label-typos.js';

/** For a topology key that no node has: the label that was probably meant. */
export function keyMeantBy(key: string, snapshot: Snapshot): string | undefined {
  const tally = tallyLabels(snapshot.nodes, (candidate) => mayBeMeantBy(key, candidate));
  return correctionOf({ key, operator: 'Exists' }, tally)?.corrected.key;
}
