import type { ClusterEvent } from '../../../model/event.js';
import { nodeRef } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import { quotationsIn, say } from '../../../model/text.js';
import { setupOf } from '../../facts/kubelet/setup.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise, editTemplate } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

interface Reading {
  readonly summary: Text;
  readonly proposals: Proposal[];
}

function ownMistake({ pod }: CauseContext, message: string): Reading | undefined {
  const [, most, length] = /FQDN \S+ is too long \((\d+) characters is the max, (\d+)/.exec(message) ?? [];
  if (most) {
    const shortName: Proposal = {
      title: say`Remove ${'setHostnameAsFQDN'}`,
      fidelity: 'drops',
      changes: [editTemplate(({ spec }) => void delete spec.setHostnameAsFQDN)],
      assumption: say`It assumes that the program does not need its full DNS name as its host name.`,
    };
    return {
      summary: say`The pod's host name is too long: ${'setHostnameAsFQDN'} makes it the full DNS name, which has ${Number(length)} characters, and Linux allows ${Number(most)}.`,
      proposals: [shortName, advise(say`Shorten the pod's name or its ${'subdomain'}`)],
    };
  }
  const sysctl = pod.spec.securityContext?.sysctls?.find(({ name }) => message.includes(name.replaceAll('.', '/')));
  if (sysctl) {
    const flaw = message.includes('invalid argument')
      ? say`does not accept the value ${sysctl.value} for`
      : say`does not let a pod set`;
    return {
      summary: say`The kernel of ${nodeWords(pod)} ${flaw} the sysctl ${sysctl.name}.`,
      proposals: [advise(say`Correct or remove ${sysctl.name} in the pod's ${'securityContext.sysctls'}`)],
    };
  }
  if (!/OOM-killed|memory limit too low/.test(message)) return undefined;
  return {
    summary: say`The pod's memory limit is too low even to set the pod up.`,
    proposals: [advise(say`Raise the memory limits of its containers`)],
  };
}

function nodeFault({ pod }: CauseContext, { reason, message }: ClusterEvent): Reading {
  const node = nodeWords(pod);
  const reading = (summary: Text, cure: Text) => ({ summary, proposals: [advise(cure)] });
  const pauseImage = /sandbox image "([^"]+)"/.exec(message)?.[1];
  if (pauseImage) {
    return reading(
      say`No pod can start on ${node}: it cannot pull ${pauseImage}, the small image that every pod is built on.`,
      say`Make ${pauseImage} available to ${node}, or correct the sandbox image in its container runtime`,
    );
  }
  const [, plugin, folder] = /failed to find plugin "([^"]+)" in path \[([^\]]*)\]/.exec(message) ?? [];
  if (plugin && folder) {
    return reading(
      say`The network plugin ${plugin} is not installed on ${node}: the node's CNI config names it, but its binary is missing from ${folder}.`,
      say`Install the network plugin ${plugin} on ${node}, or remove its leftover CNI config`,
    );
  }
  if (/no space left on device/.test(message)) {
    return reading(
      say`The pod cannot be set up because ${node} has run out of disk space, inodes or a kernel resource.`,
      say`Check the disk of ${node}, or replace the node`,
    );
  }
  return reason === 'NetworkNotReady' || /network|\bcni\b/i.test(message)
    ? reading(
        say`The network plugin on ${node} cannot set up the pod's network: ${gist(message)}.`,
        say`Check the network plugin on ${node}`,
      )
    : reading(
        say`The container runtime on ${node} cannot set up the pod: ${gist(message)}.`,
        say`Check the container runtime on ${node}`,
      );
}

export const sandboxFailed: CauseDefinition = {
  code: 'sandbox-failed',
  meaning:
    "The node cannot create the pod's sandbox, which holds its network, host name and sysctls. The answer says whether the pod or the node is at fault.",
  cure: "Correct the field that is named, or mend the node's container runtime or network plugin.",
  stages: ['starting', 'unhealthy'],
  find(context) {
    const { sandbox, networkDown } = setupOf(context);
    const event = networkDown ?? sandbox;
    if (!event) return undefined;
    const own = ownMistake(context, event.message);
    const { summary, proposals } = own ?? nodeFault(context, event);
    return {
      summary,
      chain: [
        quotationsIn(summary).length > 0
          ? say`No container can start before that has worked.`
          : say`The kubelet says ${gist(event.message)}.`,
      ],
      root: own ? undefined : nodeRef(context.pod.spec.nodeName ?? ''),
      proposals,
    };
  },
};
