import type { ClusterEvent } from '../../../model/event.js';
import { timeOf } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { kinded, say } from '../../../model/text.js';
import { referencedObject } from '../../facts/config-references.js';
import { missedDriverOf, REGISTRATION_TIME } from '../../facts/kubelet/driver.js';
import { complaintsOf } from '../../facts/kubelet/faults.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { listMetadata } from './names.js';
import { unresolvedReferences } from './unresolved.js';

/** The kubelet tries a failed mount again after two minutes at most. */
const NEXT_ATTEMPT = 3 * 60_000;
/** Past its allowance of events, a pod gets one every five minutes, so the last attempt may be that much later. */
const EVENT_LAG = 5 * 60_000;

interface Restored {
  readonly thing: Text;
  readonly message: string;
  readonly events: ClusterEvent[];
  /** When it appeared; undefined where that is not known. */
  readonly at: number | undefined;
}

async function restoredReference(context: CauseContext): Promise<Restored | undefined> {
  const complaints = complaintsOf(context);
  const [first] = complaints;
  if (!first || (await unresolvedReferences(context)).length > 0) return undefined;
  const { reference, key, message } = first;
  const target = kinded(referencedObject(reference, context.namespace));
  const object = (await listMetadata(context, reference.kind))?.find(
    ({ metadata }) => metadata.name === reference.name,
  );
  const createdAt = timeOf(object?.metadata.creationTimestamp) ?? 0;
  return {
    thing: key ? say`Key ${key} of ${target} was missing, and exists now` : say`${target} was missing, and exists now`,
    message,
    events: complaints.flatMap(({ events }) => events),
    at: !key && createdAt > context.record.createdAt ? createdAt : undefined,
  };
}

async function registeredDriver(context: CauseContext): Promise<Restored | undefined> {
  const missed = await missedDriverOf(context);
  if (!missed?.hasArrived) return undefined;
  const { driver, event, pluginReadyAt } = missed;
  const thing = say`The CSI driver ${driver} was missing on ${nodeWords(context.pod)}, and has registered there since`;
  return { thing, message: event.message, events: [event], at: pluginReadyAt && pluginReadyAt + REGISTRATION_TIME };
}

export const referenceRestored: CauseDefinition = {
  code: 'reference-restored',
  meaning: 'The ConfigMap, Secret, key or CSI driver that the kubelet last missed is there now.',
  cure: 'Wait: the kubelet tries again within about two minutes.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const { pod, now } = context;
    const restored = (await restoredReference(context)) ?? (await registeredDriver(context));
    if (!restored) return undefined;
    const { thing, message, events, at } = restored;
    const deadline = (at ?? (events[0]?.lastAt ?? now) + EVENT_LAG) + NEXT_ATTEMPT;
    const overdue = now > deadline;
    return {
      summary: overdue
        ? say`${thing}. The pod should have started by now, and nothing says why it has not.`
        : say`${thing}. The kubelet tries again by itself.`,
      chain: [say`Its last attempt failed with ${gist(message)}.`],
      dismisses: events,
      ...waitUntil(context, 'starting', deadline),
      proposals: overdue ? [advise(say`Read the kubelet's log on ${nodeWords(pod)}`)] : [],
    };
  },
};
