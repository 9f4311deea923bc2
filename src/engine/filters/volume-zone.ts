import { NONE } from '../../model/intern.js';
import { labelOf } from '../../model/labels.js';
import { ZONE_LABEL } from '../../model/node.js';
import type { Claim, Volume } from '../../model/raw.js';
import type { Blocker } from './blocker.js';
import { type ClaimFault, claimFault, claimsUsedBy, classNameOf, classOf, waitsForConsumer } from './claims.js';
import { allOf, type Check, everywhere, type Filter, type Incoming } from './filter.js';
import { BETA_REGION_LABEL, BETA_ZONE_LABEL, REGION_LABEL } from './in-tree.js';

const plugin = 'VolumeZone';

/** Each topology label of a volume, with the label to fall back on if a node lacks it. */
const STAND_INS = new Map([
  [BETA_ZONE_LABEL, ZONE_LABEL],
  [BETA_REGION_LABEL, REGION_LABEL],
  [ZONE_LABEL, ZONE_LABEL],
  [REGION_LABEL, REGION_LABEL],
]);
const TOPOLOGY_LABELS = [...STAND_INS.keys()];

function zoneChecks(claim: string, { metadata }: Volume): Check[] {
  return [...STAND_INS].flatMap(([key, standIn]): Check[] => {
    const values = labelOf(metadata.labels, key)?.split('__');
    if (!values || values.includes('')) return [];
    const unmet = [{ key, operator: 'In', values }];
    const elsewhere: Blocker[] = [{ plugin, reason: 'volume-elsewhere', claim, volume: metadata.name, unmet }];
    const check: Check = ({ labels }) => {
      const value = labelOf(labels, key) ?? labelOf(labels, standIn);
      if (value !== undefined) return values.includes(value) ? NONE : elsewhere;
      // A node without any such label is taken to be in a cluster of one zone.
      return TOPOLOGY_LABELS.some((label) => labelOf(labels, label) !== undefined) ? elsewhere : NONE;
    };
    return [check];
  });
}

function faultOf(claim: Claim | undefined, { snapshot }: Incoming): ClaimFault['reason'] | undefined {
  if (!claim) return 'claim-missing';
  if (claim.spec?.volumeName) return snapshot.tables.volumes.get(claim.spec.volumeName) ? undefined : 'volume-missing';
  if (classNameOf(claim) && !classOf(claim, snapshot)) return 'class-missing';
  return waitsForConsumer(claim, snapshot) ? undefined : 'claim-unbound';
}

export const volumeZone: Filter = (incoming) => {
  const claims = claimsUsedBy(incoming).filter(({ ephemeral }) => !ephemeral);
  const faults = claims.flatMap(({ name, claim }) => {
    const fault = faultOf(claim, incoming);
    return fault ? claimFault(incoming, plugin, fault, name) : [];
  });
  if (faults.length > 0) return everywhere(faults);
  return allOf(
    claims.flatMap(({ name, claim }) => {
      const volume = incoming.snapshot.tables.volumes.get(claim?.spec?.volumeName ?? '');
      return volume ? zoneChecks(name, volume) : [];
    }),
  );
};
