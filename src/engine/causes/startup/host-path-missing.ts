import { posix } from 'node:path';
import type { PodVolume } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { NOTHING, plain, say } from '../../../model/text.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { volumeFault } from '../../facts/kubelet/setup.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const KINDS: Record<string, string> = { 'socket file': 'socket' };

interface Reading {
  readonly why: Text;
  readonly links?: Text[];
  readonly proposals: Proposal[];
}

/** The kubelet words a missing path and one of another kind alike, so only a type that creates it tells them apart. */
function failedCheck(path: string, said: string, type: string | undefined, node: Text): Reading {
  const kind = plain(KINDS[said] ?? said);
  const field = say`the volume's ${type ? `type: ${type}` : 'type'}`;
  if (type?.endsWith('OrCreate')) {
    return {
      why: say`${path} exists on ${node}, but is not a ${kind}, as ${field} demands`,
      proposals: [advise(say`Correct the volume's path or ${'type'}, or remove what is at ${path} on the node`)],
    };
  }
  const provide = said === 'socket file' ? say`run the program that serves it on the node` : say`create it`;
  return {
    why: say`${path} is missing on ${node}, or is not a ${kind}, as ${field} demands`,
    links: path.endsWith('docker.sock') ? [say`Nodes that run containerd or CRI-O have no Docker socket.`] : [],
    proposals: [
      advise(say`Look at ${path} on ${node}: if it is there, correct the volume's ${'type'}; if not, ${provide}`),
      advise(say`Keep the pod to nodes that have ${path}, with a ${'nodeSelector'}`),
    ],
  };
}

function readingOf(message: string, { hostPath }: Partial<PodVolume>, node: Text): Reading {
  const [, checked, kind = ''] = /hostPath type check failed: (.+) is not a ([a-z ]*[a-z])/.exec(message) ?? [];
  if (checked) return failedCheck(checked, kind, hostPath?.type, node);
  const path = hostPath?.path ?? /path "([^"]+)" does not exist/.exec(message)?.[1] ?? '';
  if (hostPath?.type === 'FileOrCreate' && message.includes('no such file')) {
    const parent = posix.dirname(path);
    return {
      why: say`the folder ${parent} does not exist on ${node}, and ${'FileOrCreate'} creates a file but not its parent folder`,
      proposals: [advise(say`Create ${parent} on ${node}, or mount that folder with ${'type: DirectoryOrCreate'}`)],
    };
  }
  if (!hostPath) {
    return {
      why: say`${path} does not exist on ${node}`,
      proposals: [advise(say`Create or mount ${path} on ${node}`)],
    };
  }
  const obstacle = /read-only file system|permission denied|not a directory|no space left/.exec(message)?.[0];
  return {
    why: say`${node} cannot create ${path}${obstacle ? plain(` (${obstacle})`) : NOTHING}`,
    proposals: [advise(say`Use a path that can be written on the node, such as one under ${'/var/lib'}`)],
  };
}

export const hostPathMissing: CauseDefinition = {
  code: 'host-path-missing',
  meaning:
    'A `hostPath` or local volume names a path that the node does not have, has as another type, or cannot create.',
  cure: "Correct the volume's path or `type`, create the path on the node, or keep the pod to the nodes that have it.",
  stages: ['starting', 'unhealthy'],
  find(context) {
    const { pod } = context;
    // A path without a type is left to the runtime, which makes it as it creates the container.
    const [mount, container] = [volumeFault(context, 'host-path'), containerFault(context, 'host-path')];
    const message = mount?.event.message ?? container?.message;
    if (!message) return undefined;
    const volume = pod.spec.volumes?.find(({ name, hostPath }) =>
      mount ? name === mount.volume : hostPath && message.includes(`"${hostPath.path}"`),
    );
    const name = volume?.name ?? mount?.volume;
    const { why, links = [], proposals } = readingOf(message, volume ?? {}, nodeWords(pod));
    return {
      summary: say`${name ? say`Volume ${name}` : say`A volume`} is a host path, and cannot be mounted: ${why}.`,
      chain: [say`The kubelet says ${gist(message)}.`, ...links],
      dismisses: container?.events,
      proposals,
    };
  },
};
