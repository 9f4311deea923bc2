import type { V1Namespace } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import type { Stored } from '../../../model/raw.js';
import { timeOf } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { duration, kinded, quote, say } from '../../../model/text.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** An empty namespace goes within seconds, and one with pods after their grace periods. */
const USUAL_DELETION = 5 * 60_000;

/** The conditions in which the namespace controller says what is left, the most telling first. */
const OBSTACLES = ['NamespaceDeletionDiscoveryFailure', 'NamespaceFinalizersRemaining', 'NamespaceContentRemaining'];

export const namespaceTerminating: CauseDefinition = {
  code: 'namespace-terminating',
  meaning: 'The namespace is being deleted. No pod can be created in it, and everything in it is about to go.',
  cure: 'Let the deletion finish; it cannot be undone. If it hangs, mend what the answer says it waits for.',
  stages: ['not-created', 'unscheduled', 'starting'],
  async find(context) {
    const { snapshot, lookup, namespace, now, events } = context;
    if (!snapshot.tables.namespaces.get(namespace)?.terminating) return undefined;
    const root = { apiVersion: 'v1', kind: 'Namespace', name: namespace };
    const whole = found(await lookup.get<Stored<V1Namespace>>(root));
    const deletedAt = timeOf(whole?.metadata.deletionTimestamp);
    const conditions = whole?.status?.conditions ?? [];
    const [obstacle] = OBSTACLES.flatMap((type) =>
      conditions.filter((each) => each.type === type && each.status === 'True'),
    );
    const lingering = snapshot.podsIn(namespace).find(({ terminating }) => terminating);
    const [holder] = lingering ? await context.follow(lingering) : [];
    const isHeld = holder !== undefined && !holder.waiting;
    const deadline = isHeld ? 0 : (deletedAt ?? now) + USUAL_DELETION;
    const waitsFor =
      lingering && holder ? [say`The deletion waits for ${kinded(podRef(lingering))}.`, holder.summary] : [];
    const mend = isHeld ? (holder.proposals ?? []).filter(({ changes }) => changes.length === 0) : [];
    return {
      summary: say`${kinded(root)} is being deleted, so no pod can be created in it and everything in it will go. Nothing is wrong with the workload itself.`,
      chain: [
        ...(deletedAt === undefined ? [] : [say`It was deleted ${duration(now - deletedAt)} ago.`]),
        ...(obstacle?.message ? [say`Kubernetes reports ${quote(obstacle.message)}.`] : []),
        ...waitsFor,
      ],
      root,
      dismisses: events,
      ...waitUntil(context, 'drain', deadline),
      proposals:
        now > deadline && !isHeld
          ? [advise(say`Mend what holds up the deletion: ${`kubectl describe namespace ${namespace}`} lists it`)]
          : mend,
    };
  },
};
