import { refOf } from '../../../model/reference.js';
import { duration, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { isBefore } from '../../facts/addons/add-on.js';
import { listNames } from '../../facts/addons/names.js';
import { predecessorEvents } from '../../facts/addons/predecessors.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { installedStork, portworxClaims, readStorageOutages, usesStork } from './stork.js';

const FIXED_IN = '24.4.0';
const EVICTION = /Deleting Pod from Node (\S+) due to volume driver status/i;

function noteHarmlessWarnings(
  { events, record, snapshot, note }: CauseContext,
  direct: boolean,
  isFixed: boolean,
): void {
  if (events.some(({ message }) => message.includes('hyperconverged'))) {
    const upgrade = isFixed
      ? say``
      : say` Upgrading Stork to ${FIXED_IN} or later ends it, along with needless evictions when a node's storage goes offline.`;
    note(
      direct
        ? say`Stork's "hyperconverged" warning is harmless: it never blocks a pod, and means nothing for a direct-access volume, which has no replica on any node.${upgrade}`
        : say`Stork's "hyperconverged" warning is harmless to scheduling: it only says that the pod reaches its data over the network.`,
    );
  }
  const isBound = ({ name }: { name: string }) => snapshot.claim(record.namespace, name)?.status?.phase === 'Bound';
  if (events.some(({ message }) => message.includes('unbound immediate')) && record.claims.every(isBound)) {
    note(say`The event about unbound claims is harmless: it dates from before the claim was bound.`);
  }
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  if (!usesStork(context)) return undefined;
  const { snapshot, record, stage, now } = context;
  const direct = portworxClaims(context).filter((claim) => claim.direct);
  const { workload, release } = installedStork(context);
  const isFixed = release !== undefined && !isBefore(release, FIXED_IN);
  noteHarmlessWarnings(context, direct.length > 0, isFixed);
  if (direct.length === 0 || isFixed) return undefined;

  const eviction = (await predecessorEvents(context)).find(
    ({ reason, message }) => reason === 'StorageDriverOffline' || EVICTION.test(message),
  );
  const node = snapshot.node(record.nodeName ?? '');
  const outage = node && release && !eviction ? (await readStorageOutages(context))(node) : undefined;
  if (!eviction && !outage) return undefined;

  const stork = release ? say`Stork ${release}` : say`Stork`;
  const from = EVICTION.exec(eviction?.message ?? '')?.[1] ?? (outage && node?.name);
  const place = from ? say`${from}` : say`its node`;
  const act = eviction
    ? say`evicted this workload's pod from ${place} when storage there went offline`
    : say`evicts this pod while storage is offline on ${place}`;
  return {
    variant: stage === 'terminating' ? undefined : 'incidental',
    summary: say`${stork} ${act}, although a direct-access volume keeps working without it. Upgrading Stork to ${FIXED_IN} or later cures this and the harmless "hyperconverged" warning.`,
    aside: say`${stork} ${act}; ${FIXED_IN} or later does not.`,
    chain: [
      ...(eviction ? [say`${duration(now - eviction.lastAt)} ago Stork said ${quote(eviction.message)}.`] : []),
      ...(outage ? [outage.detail] : []),
      say`The claim ${listNames(direct, 2)} is a direct-access volume, which the node reaches on the array itself.`,
      say`Before ${FIXED_IN}, Stork's health monitor deletes such pods along with those that need the node's storage.`,
    ],
    root: workload && refOf(workload),
    proposals: [advise(say`Upgrade Stork to ${FIXED_IN} or later`)],
  };
}

export const storkEvicts: CauseDefinition = {
  code: 'stork-evicts-direct-access',
  meaning:
    'Stork before 24.4.0 evicts pods with direct-access volumes from a node whose storage goes offline, and warns needlessly about hyperconvergence.',
  cure: 'Upgrade Stork to 24.4.0 or later, which ends both.',
  stages: ['unscheduled', 'starting', 'unhealthy', 'running', 'terminating'],
  find,
};
