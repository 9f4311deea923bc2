import { plain, say } from '../../../model/text.js';
import { eventEvidence, nodeWords, volumeFailures, volumeNamedIn } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const hostPathMissing: CauseDefinition = {
  code: 'host-path-missing',
  meaning: 'A `hostPath` or local volume names a path that the node does not have, or has as another type.',
  cure: 'Create the path on the node, correct it, or keep the pod to the nodes that have it.',
  stages: ['starting'],
  find(context) {
    const { pod } = context;
    for (const event of volumeFailures(context)) {
      const [, checked, type = 'directory'] =
        /hostPath type check failed: (.+) is not a ([a-z ]+)/.exec(event.message) ?? [];
      const path = checked ?? /NewMounter .* path "([^"]+)" does not exist/.exec(event.message)?.[1];
      if (!path) continue;
      const volume = volumeNamedIn(event.message) ?? '';
      const lack = say`${nodeWords(pod)} has no ${plain(type.trim())} at ${path}`;
      const docker = path.endsWith('docker.sock')
        ? [say`Nodes that run containerd or CRI-O have no Docker socket.`]
        : [];
      return {
        summary: say`Volume ${volume} cannot be mounted: it is a host path, and ${lack}.`,
        chain: [
          say`The kubelet cannot mount volume ${volume}.`,
          say`The path is missing or of another type: ${lack}.`,
          ...docker,
        ],
        evidence: [eventEvidence(event)],
        proposals: [advise(say`Create ${path} on ${nodeWords(pod)}, or keep the pod to nodes that have it`)],
      };
    }
    return undefined;
  },
};
