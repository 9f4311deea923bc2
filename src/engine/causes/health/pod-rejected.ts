import { count, kinded, NOTHING, plain, quotationsIn, say, Text } from '../../../model/text.js';
import type { Rejection } from '../../facts/kubelet/ending.js';
import { failedSiblings, rejectionAhead } from '../../facts/kubelet/ending.js';
import { gist } from '../../facts/kubelet/words.js';
import { authoredTemplate } from '../../facts/template.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import { editTemplate } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';
import { afterFailure } from './failure.js';

const unpin: Proposal = {
  title: say`Remove ${'nodeName'}, and let the scheduler choose a node`,
  fidelity: 'drops',
  changes: [editTemplate(({ spec }) => void delete spec.nodeName)],
  assumption: say`It assumes that the pod does not need that very node.`,
};

function shortageIn(message: string) {
  const [, resource, ...amounts] =
    /resource: (\S+), requested: (\d+), used: (\d+), capacity: (\d+)/.exec(message) ?? [];
  const [requested = 0n, used = 0n, capacity = 0n] = amounts.map(BigInt);
  return resource ? { resource, requested, capacity, free: capacity > used ? capacity - used : 0n } : undefined;
}

function lackOfRoom({ message, nodeName }: Rejection): Explanation | undefined {
  const shortage = shortageIn(message);
  if (!shortage) return undefined;
  const { resource, requested, capacity, free } = shortage;
  if (resource === 'pods') {
    return explanation(
      say`the node already has the ${count(capacity, 'pod')} that it allows`,
      say`Move other pods off node ${nodeName}`,
    );
  }
  const has =
    requested > capacity ? say`${amountOf(resource, capacity)} in all` : say`${amountOf(resource, free)} unrequested`;
  return explanation(
    say`it requests ${amountOf(resource, requested)}, and the node has only ${has}`,
    say`Lower the pod's ${resourceWords(resource)} request, or run it on a node with more`,
  );
}

function isTooBigForAll({ snapshot }: CauseContext, { message }: Rejection): boolean {
  const { resource, requested = 0n } = shortageIn(message) ?? {};
  return resource !== undefined && snapshot.nodes.every(({ allocatable }) => (allocatable[resource] ?? 0n) < requested);
}

function explain({ pod }: CauseContext, rejection: Rejection): Explanation {
  const { reason, message, nodeName } = rejection;
  const sysctl = /forbidden sysctl: "([^"]+)"/.exec(message)?.[1];
  if (sysctl) {
    const isUnsafe = /not (allowlisted|whitelisted)/.test(message);
    return explanation(
      say`it sets the sysctl ${sysctl}, which ${isUnsafe ? say`counts as unsafe and is not allowed there` : say`a pod that shares the node's network or IPC may not`}`,
      say`Remove ${sysctl} from ${'securityContext.sysctls'}${isUnsafe ? say`, or add it to the kubelet's ${'allowedUnsafeSysctls'}` : NOTHING}`,
    );
  }
  const pressure = /node had condition: \[(\w+)/.exec(message)?.[1];
  if (pressure) {
    return explanation(
      say`the node is under ${pressure}, and takes no new pods`,
      say`Relieve node ${nodeName}, or run the pod on another`,
    );
  }
  const others: Record<string, Explanation> = {
    NodeAffinity: explanation(
      say`the node does not have the labels that the pod selects`,
      say`Correct the pod's ${'nodeSelector'} or affinity, or the labels of node ${nodeName}`,
    ),
    NodePorts: explanation(
      say`another pod there already has its ${'hostPort'}`,
      say`Use another ${'hostPort'}, or another node`,
    ),
    TaintToleration: explanation(
      say`the node has a taint that the pod does not tolerate`,
      say`Run the pod on another node`,
    ),
    PodOSNotSupported: explanation(
      say`its ${'os.name'} is ${pod.spec.os?.name ?? ''}, and the node runs another system`,
      say`Select nodes by ${'kubernetes.io/os'}, or correct ${'os.name'}`,
    ),
    AppArmor: explanation(
      gist(message),
      say`Enable AppArmor and load the profile on the node, or remove ${'appArmorProfile'}`,
    ),
  };
  const unknown = explanation(gist(message), say`Check the kubelet and any device plugin on node ${nodeName}`);
  return lackOfRoom(rejection) ?? (Object.hasOwn(others, reason) ? others[reason] : undefined) ?? unknown;
}

/** The reasons that the scheduler would have seen, had it been asked. */
const SCHEDULERS_CONCERN = /^(OutOf|Node(Affinity|Ports)|TaintToleration)/;

export const podRejected: CauseDefinition = {
  code: 'pod-rejected',
  meaning:
    'The kubelet refuses the pod on arrival, as with `OutOfcpu` or `SysctlForbidden`. A controller may be replacing such pods without end.',
  cure: 'Correct what the answer names. Without a `nodeName`, the scheduler checks room, labels and taints first.',
  stages: ['not-created', 'unscheduled', 'starting', 'finished'],
  async find(context) {
    const { workload, stage, events } = context;
    const rejection = await rejectionAhead(context);
    if (!rejection) return undefined;
    const { reason, message, nodeName } = rejection;
    const { why, proposals } = explain(context, rejection);
    const isPinned =
      SCHEDULERS_CONCERN.test(reason) && (workload ? Boolean((await authoredTemplate(context))?.spec.nodeName) : false);
    const failed = failedSiblings(context).length;
    const isRepeated = stage !== 'finished' || failed > 1;
    const links = [
      quotationsIn(why).length === 0 && say`The kubelet checks each pod again on arrival, and says ${gist(message)}.`,
      isPinned && say`The template sets ${'nodeName'}, so each new pod skips the scheduler and goes to the same node.`,
      workload && isRepeated
        ? say`${kinded(workload)} replaces each rejected pod with one that fares no better${failed > 1 ? say`; ${count(failed, 'failed pod')} have piled up` : NOTHING}.`
        : afterFailure(context),
    ];
    return {
      summary: say`Node ${nodeName} ${plain(isRepeated ? 'rejects each new pod' : 'rejected the pod')} (${reason}): ${why}.`,
      chain: links.filter((link) => link instanceof Text),
      dismisses: events.filter(
        (event) => event.reason === reason || /^(FailedDaemonPod|RecreatingFailedPod)$/.test(event.reason),
      ),
      proposals: [...proposals, ...(isPinned && !isTooBigForAll(context, rejection) ? [unpin] : [])],
    };
  },
};
