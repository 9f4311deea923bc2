import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { isActive } from '../../../model/pod.js';
import { formatTogether, toAmount, tryParseQuantity } from '../../../model/quantity.js';
import { agree, count, kinded, plain, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import {
  Conditions,
  type Custom,
  conditionIs,
  getCustom,
  OptionalString,
  optionalObject,
  orElse,
  Quantities,
} from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

const API_VERSION = 'scheduling.volcano.sh/*';
const GROUP_ANNOTATIONS = ['scheduling.k8s.io/group-name', 'scheduling.volcano.sh/group-name'];

const PodGroup = z.object({
  spec: optionalObject({ queue: OptionalString, minMember: orElse(z.number(), 1), minResources: Quantities }),
  status: optionalObject({ phase: OptionalString, conditions: Conditions }),
});
type PodGroup = Custom<z.infer<typeof PodGroup>>;

const Queue = z.object({
  spec: optionalObject({ capability: Quantities }),
  status: optionalObject({ state: OptionalString, allocated: Quantities }),
});

type Hold = Pick<Finding, 'summary' | 'root' | 'proposals' | 'waiting'>;

function amountIn(quantities: Record<string, string | number>, resource: string): bigint | undefined {
  const nanos = tryParseQuantity(quantities[resource] ?? '');
  return nanos === undefined ? undefined : toAmount(resource, nanos);
}

async function heldByQueue(context: CauseContext, { spec, status }: PodGroup): Promise<Hold | undefined> {
  const root = { apiVersion: API_VERSION, kind: 'Queue', name: spec.queue || 'default' };
  const read = await getCustom(context, root, Queue);
  const name = kinded(root);
  if (read.status === 'missing' && spec.queue) {
    return {
      summary: say`Volcano cannot schedule the pod: its ${name} does not exist.`,
      root,
      proposals: [advise(say`Create ${name}, or submit the job to another queue`)],
    };
  }
  const queue = found(read);
  if (!queue) return undefined;
  if (queue.status.state.startsWith('Clos')) {
    return {
      summary: say`Volcano does not schedule the pod: its ${name} is ${queue.status.state}.`,
      root,
      proposals: [advise(say`Open ${name}, or submit the job to another queue`)],
    };
  }
  for (const resource of Object.keys(queue.spec.capability)) {
    const own = context.record.footprint.requests[resource] ?? 0n;
    const needed =
      status.phase === 'Running'
        ? own
        : (amountIn(spec.minResources, resource) ?? own * BigInt(Math.trunc(spec.minMember)));
    const [limit = 0n, used = 0n] = [
      amountIn(queue.spec.capability, resource),
      amountIn(queue.status.allocated, resource),
    ];
    if (limit === 0n || needed === 0n || needed + used <= limit) continue;
    const [wanted, most, taken] = formatTogether(resource, [needed, limit, used]).map(plain);
    const figures = say`needs ${wanted ?? ''} of ${resource}, and ${name} has a capability of ${most ?? ''}`;
    return needed > limit
      ? {
          summary: say`Volcano can never admit the pod's group: it ${figures}.`,
          root,
          proposals: [advise(say`Raise the capability of ${name}, or request less`)],
        }
      : {
          summary: say`The pod waits for quota in Volcano: its group ${figures}, of which ${taken ?? ''} is allocated.`,
          root,
          waiting: 'queued',
        };
  }
  return undefined;
}

/** Annotations are not kept for other pods, so the group's members are taken to be the pods of the same owner, finished ones too. */
function shortOfMembers({ snapshot, record }: CauseContext, group: PodGroup): Hold | undefined {
  const { minMember } = group.spec;
  const members = record.owner
    ? snapshot.podsOf(record.owner).filter((pod) => isActive(pod) || pod.phase === 'Succeeded').length
    : 1;
  const peers = snapshot.podsIn(record.namespace).filter((pod) => !pod.nodeName && isActive(pod)).length;
  const isReported = group.status.conditions.some(({ reason }) => reason === 'NotEnoughTasks');
  if (members >= minMember || (peers >= minMember && !isReported)) return undefined;
  return {
    summary: say`Volcano schedules the pod's gang all or nothing: ${kinded(group.ref)} has a ${'minMember'} of ${minMember}, and only ${count(members, 'pod')} ${agree(members, 'exists', 'exist')}.`,
    root: group.ref,
    proposals: [advise(say`Create the missing pods, or lower ${'minMember'} to ${members}`)],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { pod, namespace, placement } = context;
  const name = GROUP_ANNOTATIONS.map((key) => labelOf(pod.metadata.annotations, key)).find(Boolean);
  if (!name || pod.spec.schedulerName === 'default-scheduler') return undefined;
  const ref = { apiVersion: API_VERSION, kind: 'PodGroup', namespace, name };
  const read = await getCustom(context, ref, PodGroup);
  if (read.status === 'missing' && pod.spec.schedulerName?.includes('volcano')) {
    return {
      summary: say`Volcano does not schedule the pod: it belongs to ${kinded(ref)}, which does not exist.`,
      chain: [say`Volcano schedules a pod only as a member of the PodGroup that its annotation names.`],
      root: ref,
      proposals: [advise(say`Create ${kinded(ref)}, or correct the pod's group name`)],
    };
  }
  const group = found(read);
  if (!group) return undefined;

  const verdict = conditionIs(group.status.conditions, 'Unschedulable', 'True');
  const chain = [
    say`The pod belongs to ${kinded(group.ref)}, in the queue ${group.spec.queue || 'default'}${group.status.phase ? say`, whose phase is ${group.status.phase}` : say``}.`,
    ...(verdict ? [say`Volcano says ${quote(verdict.message || verdict.reason)}.`] : []),
  ];
  const hold = (await heldByQueue(context, group)) ?? shortOfMembers(context, group);
  if (hold) return { ...hold, chain };
  if (!verdict && group.status.phase !== 'Pending') return undefined;
  const isGang = group.spec.minMember > 1;
  const fits = placement.fitting.length > 0;
  if (!isGang && !fits) return undefined;
  return {
    variant: fits ? undefined : 'incidental',
    summary: isGang
      ? say`Volcano places the ${count(group.spec.minMember, 'pod')} of the gang ${kinded(group.ref)} all at once or not at all, and has not found room or quota for all of them.`
      : say`Volcano has not admitted ${kinded(group.ref)} from its queue yet.`,
    aside: isGang
      ? say`Volcano places all ${count(group.spec.minMember, 'pod')} of its gang at once, or none.`
      : undefined,
    chain,
    root: group.ref,
    waiting: fits ? 'queued' : undefined,
  };
}

export const volcanoHolds: CauseDefinition = {
  code: 'volcano-holds',
  meaning:
    "Volcano holds the pod's PodGroup: the group or its queue is missing, the queue is closed or out of quota, or the gang is incomplete or does not fit as a whole.",
  cure: 'Wait for quota, or mend the queue or `minMember`.',
  stages: ['unscheduled'],
  find,
};
