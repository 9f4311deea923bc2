import type { Snapshot } from '../../../model/snapshot.js';
import { censusOf, correctionOf, mayBeMeantBy } from '../../facts/label-typos.js';

/** For a topology key that no node has: the label that was probably meant. */
export function keyMeantBy(key: string, snapshot: Snapshot): string | undefined {
  const census = censusOf(snapshot.nodes, (candidate) => mayBeMeantBy(key, candidate));
  return correctionOf({ key, operator: 'Exists' }, census)?.corrected.key;
}
