import { formatRequirement, type Requirement } from '../../../model/labels.js';
import { formatQuantity } from '../../../model/quantity.js';
import type { Claim } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { list, named, plain, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../cause.js';
import { QUIET_START } from '../startup/kubelet.js';

export function claimRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name };
}

export const sizeWords = (bytes: bigint) => plain(formatQuantity('storage', bytes));

/** "zone `a`", "node `n1`", or the requirement as a selector. */
export function placeWords(requirements: readonly Requirement[]): Text {
  const places = new Map<string, Text>();
  for (const requirement of requirements) {
    const { key, operator, values = [] } = requirement;
    const kind = /zone$/.test(key) ? 'zone' : /(hostname|^metadata\.name)$/.test(key) && 'node';
    if (kind && operator === 'In' && values.length > 0) {
      places.set(`${kind} ${values}`, say`${plain(kind)} ${list(values, 3, 'or')}`);
    } else places.set(key, say`nodes with ${formatRequirement(requirement)}`);
  }
  return list([...places.values()], 2);
}

/** What the findings about a claim that cannot be used share; `links` lead on from the claim. */
export function claimFinding(
  { stage }: CauseContext,
  claim: Claim | ObjectRef,
  { links, ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links: Text[] },
): Finding {
  const effect = plain(stage === 'starting' ? 'start' : 'be scheduled');
  return {
    rank: 'mistake',
    weight: Number.MAX_SAFE_INTEGER,
    replaces: ['volume-mount-failed', ...QUIET_START],
    chain: [say`The pod cannot ${effect} until its claim ${named(claim)} is bound to a volume.`, ...links],
    root: refOf(claim),
    ...finding,
  };
}
