import type { ClusterEvent } from '../../model/event.js';
import { found } from '../../model/lookup.js';
import { timeOf } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { nodeRef, podRef, refOf } from '../../model/reference.js';
import { isBound } from '../filters/claims.js';
import type { CauseContext } from '../pipeline/context.js';
import { setupOf } from './kubelet/setup.js';

/** Something that the cluster says is wrong now. */
export interface Warning {
  readonly about: ObjectRef;
  readonly reason: string;
  readonly message: string;
  /** Absent for what an object's status says. */
  readonly event?: ClusterEvent;
}

/** A kubelet writes a repeated event at least every five minutes, and a controller retries within 17. */
const EVENT_LIFE = 20 * 60_000;

/** They never keep a pod from running. */
const HARMLESS =
  /^(DNSConfigForming|MissingClusterDNS|CheckLimitsForResolvConf|LoggingDisabled|FailedToRetrieveImagePullSecret|InvalidDiskCapacity|CgroupV1|PossibleMemoryBackedVolumesOnDisk|FailedGet\w*Metric|NodeNotReady)$/;

/** News of a later step shows that earlier failures are over. */
const PROGRESS = /^(Scheduled|SuccessfulAttachVolume|Pulling|Pulled|Created|Started|SuccessfulCreate|Provisioning\w*)$/;

const MAX_NODES = 2;

function current(about: ObjectRef, events: readonly ClusterEvent[], now: number, since = 0): Warning[] {
  const progressAt = events.find(({ warning, reason }) => !warning && PROGRESS.test(reason))?.lastAt ?? 0;
  const after = Math.max(since, progressAt, now - EVENT_LIFE);
  return events
    .filter(({ warning, reason, lastAt }) => warning && lastAt > after && !HARMLESS.test(reason))
    .map((event) => ({ about, reason: event.reason, message: event.message, event }));
}

async function currentAbout(about: ObjectRef, { lookup, now }: CauseContext): Promise<Warning[]> {
  const { kind, name, namespace = 'default' } = about;
  return current(about, found(await lookup.events({ namespace, kind, name })) ?? [], now);
}

/** The pod's own warnings, or its controller's where there is no pod. Its status says which of its events are over. */
export function warningsOnPod(context: CauseContext): Warning[] {
  const { pod, record, subject, stage, now } = context;
  const events = context.events.filter((event) => !setupOf(context).spent.includes(event));
  if (stage === 'running' || record.phase === 'Succeeded') return [];
  const about = stage === 'not-created' ? subject : podRef(record);
  const passed = (pod.status?.conditions ?? []).filter(
    ({ status, type }) => status === 'True' && type !== 'Initialized',
  );
  const since = Math.max(0, ...passed.map(({ lastTransitionTime }) => timeOf(lastTransitionTime) ?? 0));
  // What a scheduler said cannot hold a pod that has a node, and its tally of nodes is checked against our own verdicts.
  const isSettled = ({ reason, message }: Warning) =>
    reason.endsWith('Scheduling') && (stage !== 'unscheduled' || /^(0\/\d+ nodes|no nodes available)/.test(message));
  const { reason, message } = pod.status ?? {};
  const stated = reason && message ? [{ about, reason, message }] : [];
  return [...stated, ...current(about, events, now, since)].filter((warning) => !isSettled(warning));
}

/** The warnings on the pod's unbound claims and on its owners. */
export async function warningsAround(context: CauseContext): Promise<Warning[]> {
  const { snapshot, record, namespace, stage } = context;
  const claims = record.claims
    .flatMap(({ name }) => snapshot.claim(namespace, name) ?? [])
    .filter((claim) => !isBound(claim));
  const owners = stage === 'not-created' ? [] : snapshot.ownersOf(record);
  const all = await Promise.all([...claims, ...owners].map((object) => currentAbout(refOf(object), context)));
  // That the controller cannot create further pods does not hold this one.
  return all.flat().filter(({ reason }) => reason !== 'FailedCreate');
}

/** What is reported of the pod's node, or of the first nodes that it was meant for. */
export async function warningsOnNodes(context: CauseContext): Promise<Warning[]> {
  const { snapshot, record, placement } = context;
  const own = snapshot.node(record.nodeName ?? '');
  const meant = placement.fitting.length > 0 ? placement.fitting : placement.nearest;
  const nodes = own ? [own] : meant.slice(0, MAX_NODES).map(({ node }) => node);
  const read = nodes.map(async ({ name, troubles }) => [
    ...troubles.flatMap(({ type, message }) =>
      message && type !== 'Ready' ? [{ about: nodeRef(name), reason: type, message }] : [],
    ),
    ...(await currentAbout(nodeRef(name), context)),
  ]);
  return (await Promise.all(read)).flat();
}
