import type { V1Service } from '@kubernetes/client-node';
import { conditionOf, isActive } from '../../../model/pod.js';
import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import type { Stored } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { agree, count, kinded, quote, say, type Text, within } from '../../../model/text.js';
import { workloadsLike } from '../../facts/addons/add-on.js';
import { type AddOnFault, controllerFault } from '../../facts/addons/health.js';
import type { Extender } from '../../facts/addons/scheduler-config.js';
import { findSchedulers } from '../../facts/addons/schedulers.js';
import { isHeldBack, schedulerNameOf } from '../../facts/scheduling.js';
import { extenderRefused, storkRejection } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const ASSUMPTION = say`Once the extender answers, it accepts a node for the pod.`;
const CALL_FAILED = /(Post|Get) "?https?:\/\/|dial tcp|connection refused|no such host|deadline exceeded/;
const REJECTED = /extender/i;

const USUAL_REASON =
  /^(Insufficient|Too many pods|node\(s\) (had|were|didn't|did not have enough|exceed|unavailable)|pod has|persistentvolume|cannot allocate)/;

type Outage = AddOnFault & { readonly subject: Text };

/** The Service behind a URL such as `http://stork-service.kube-system.svc:8099`. */
function serviceAt(url: string, namespace: string): (ObjectRef & { namespace: string }) | undefined {
  const [, name, ownNamespace] = /^https?:\/\/([a-z][\w-]*)(?:\.([\w-]+)(?:\.svc[\w.-]*)?)?(?:[:/]|$)/.exec(url) ?? [];
  if (!name || name === 'localhost') return undefined;
  return { apiVersion: 'v1', kind: 'Service', namespace: ownNamespace ?? namespace, name };
}

async function outageAt(context: CauseContext, url: string, namespace: string): Promise<Outage | undefined> {
  const { lookup, snapshot } = context;
  const ref = serviceAt(url, namespace);
  if (!ref || !snapshot.tables.namespaces.get(ref.namespace)) return undefined;
  const read = await lookup.get<Stored<V1Service>>(ref);
  const broken = (state: Text): Outage => ({
    subject: kinded(ref),
    state,
    chain: [say`The extender's ${kinded(ref)} ${state}.`],
    proposals: [advise(say`Restore the extender behind ${kinded(ref)}`)],
    root: ref,
  });
  // An extender that has just answered is reached somehow, whatever its URL looks like.
  if (read.status === 'missing' && !extenderRefused(context)) return broken(say`does not exist`);
  const matchLabels = read.status === 'found' ? read.value.spec?.selector : undefined;
  if (!matchLabels || snapshot.lacks('Pod')) return undefined;
  const pods = snapshot.podsMatching(ref.namespace, { matchLabels }).filter(isActive);
  if (pods.some(({ ready }) => ready)) return undefined;

  const names = [...Object.values(matchLabels), ref.name, ref.name.replace(/-(service|svc)$/, '')];
  const owners = pods.flatMap((pod) => snapshot.workloadOf(pod) ?? []);
  const namesakes = workloadsLike(snapshot, /stork|extender|schedul/).filter(
    (workload) => workload.namespace === ref.namespace && names.includes(workload.name),
  );
  const fault = await controllerFault(context, owners.length > 0 ? owners : namesakes, ASSUMPTION);
  if (!fault) return broken(say`has no ready pod behind it`);
  const link = say`The extender's ${kinded(ref)} has no ready pod; ${kinded(fault.workload)} should provide one.`;
  return { ...fault, subject: kinded(fault.workload), chain: [link, ...fault.chain] };
}

function mustAnswer({ filterVerb, ignorable, managedResources }: Extender, { record }: CauseContext): boolean {
  const concerned =
    managedResources.length === 0 || managedResources.some(({ name }) => record.footprint.requests[name]);
  return filterVerb !== '' && !ignorable && concerned;
}

async function findOutage(context: CauseContext, message: string): Promise<Outage | undefined> {
  const scheduler = (await findSchedulers(context)).serving[0];
  const configured = scheduler?.config?.extenders.filter((extender) => mustAnswer(extender, context)) ?? [];
  const urls = [...configured.map(({ urlPrefix }) => urlPrefix), ...(/https?:\/\/[^\s",]+/.exec(message) ?? [])];
  const namespace = scheduler?.ref.namespace ?? 'kube-system';
  return (await Promise.all(urls.map((url) => outageAt(context, url, namespace)))).find(Boolean);
}

/** An extender's reason for dropping a node appears in the scheduler's tally, among those of the usual rules. */
async function hasExtendersReason(context: CauseContext, message: string): Promise<boolean> {
  const tally = /^0\/\d+ nodes are available: (\d.*?)\.( |$)/.exec(message)?.[1];
  if (!tally || tally.split(/(?:^|, )\d+ /).every((reason) => reason === '' || USUAL_REASON.test(reason))) return false;
  const scheduler = (await findSchedulers(context)).serving[0];
  return scheduler?.config?.extenders.some(({ filterVerb }) => filterVerb !== '') ?? false;
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { pod, placement } = context;
  const name = schedulerNameOf(pod);
  const condition = conditionOf(pod, 'PodScheduled');
  const latest = context.events.find(({ reason }) => reason === 'FailedScheduling');
  const message = condition?.message ?? latest?.message ?? '';
  // A failed binding is reported in the same words as a failed call, but is a call to the API server.
  const unreachable = CALL_FAILED.test(message) && !/\/api\/v1\/|webhook/.test(message);
  const blamed =
    unreachable ||
    REJECTED.test(message) ||
    (name !== DEFAULT_SCHEDULER && (await hasExtendersReason(context, message)));
  if (isHeldBack(context) || (name === DEFAULT_SCHEDULER && !blamed)) return undefined;

  const fitting = placement.fitting.length;
  const passes = say`${count(fitting, 'node')} ${agree(fitting, 'passes', 'pass')} the usual rules, and the scheduler ${name} must then ask its extender.`;
  const base = {
    chain: fitting > 0 ? [passes] : [],
    evidence: blamed ? [say`The scheduler says ${quote(message)}.`] : [],
  };
  const outage = await findOutage(context, blamed ? message : '');
  if (outage) {
    return {
      ...base,
      variant: fitting > 0 ? 'dependency' : 'incidental',
      summary: say`The scheduler ${within(context.namespace, say`${name}`)} cannot place any pod while its extender is down: ${outage.subject} ${outage.state}.`,
      chain: [...base.chain, ...outage.chain],
      root: outage.root,
      proposals: outage.proposals,
    };
  }
  const rejection = unreachable ? undefined : storkRejection(context);
  if (fitting === 0 || !(blamed || rejection)) return undefined;
  const trouble = unreachable ? say`cannot be reached` : say`rejects every node that would fit`;
  return {
    ...base,
    variant: unreachable ? 'dependency' : undefined,
    summary: say`The extender of the scheduler ${name} ${trouble}${rejection ? say`: ${rejection.meaning}` : say``}.`,
    chain: [
      ...base.chain,
      rejection ? say`Stork says ${quote(rejection.message)}.` : say`The scheduler reports ${quote(message)}.`,
    ],
    proposals: [
      advise(
        rejection?.cure ??
          (unreachable
            ? say`Check the extender's address, and any NetworkPolicy in its way`
            : say`Read the extender's logs for its reason`),
      ),
    ],
  };
}

export const extenderBlocks: CauseDefinition = {
  code: 'extender-blocks',
  meaning: "The scheduler's extender, such as Stork, is down, unreachable, or rejects every node that would fit.",
  cure: "Bring the extender back, or mend what it objects to. An autoscaler adds no node for an extender's error.",
  stages: ['unscheduled'],
  find,
};
