import type { ClusterEvent } from '../../../model/event.js';
import type { RawPod } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { count, NOTHING, plain, quote, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { ContainerState, Exit } from './containers.js';

/** "init container `migrate`", to go inside a sentence. */
export function containerWords({ role, container }: Pick<ContainerState, 'role' | 'container'>): Text {
  return say`${plain(role)} ${container.name}`;
}

/** The same, to begin a sentence. */
export function containerSubject({ role, container }: Pick<ContainerState, 'role' | 'container'>): Text {
  return say`${plain(role.charAt(0).toUpperCase() + role.slice(1))} ${container.name}`;
}

export function nodeWords(pod: RawPod): Text {
  return say`node ${pod.spec.nodeName ?? ''}`;
}

const WRAPPERS = [
  /^Error: /,
  /^Failed to create pod sandbox: /i,
  /^Back-off pulling image "[^"]*": (ErrImagePull: )?/,
  /^Failed to pull image "[^"]*": /,
  /^(MountVolume|AttachVolume|MapVolume)\.\w+ failed for volume "[^"]*" ?: /,
  // A mount's command line comes first, and its reason last.
  /^.*\bOutput: (?=\S)/s,
  /\s*dmesg\(1\) may have more information.*/s,
  /^.*(?=Network plugin returns error)/,
  /rpc error: code = \w+ desc = /g,
  /failed to (pull and unpack image|resolve reference|setup network for sandbox|start sandbox|start exec) "[^"]*": /g,
  /failed to (resolve image|do request|exec in container|generate (container "\w+" )?spec): /g,
  /failed to create (containerd task|shim task|containerd container): |(OCI runtime )?(create|exec) failed: |runc (?=create)/g,
  /unable to start container process: |error during container init: /g,
  /^error mounting "[^"]*" to rootfs at "[^"]*": (?=mount )/,
  /Error response from daemon: /,
  /(: unknown|\.)\s*$/,
];

/** runc repeats a variable's value, or a whole command line, and either may hold a secret. */
const PRIVATE = /(?<=contain null\(\\x00\): "[^=]*=).*|(?<=exec: "[^"\s]+)\s.*(?=": )/s;

/** A message without the layers that each program wrapped around it, so that its point survives shortening. */
export function gist(message: string): Text {
  const bare = WRAPPERS.reduce((rest, wrapper) => rest.replace(wrapper, ''), message);
  return quote(bare.replace(PRIVATE, '…'));
}

export function eventEvidence(event: ClusterEvent): Text {
  const times = event.count > 1 ? say`, ${count(event.count, 'time')}` : NOTHING;
  return say`Event ${event.reason}${times}: ${quote(event.message)}`;
}

const EXIT_MEANINGS: Record<number, string> = {
  126: 'a command cannot be executed',
  127: 'a command was not found',
  132: 'an illegal instruction',
  134: 'it aborted',
  137: 'it was killed',
  139: 'a segmentation fault',
  143: 'it was told to stop',
};

/** "exit code 127 (a command was not found)". */
export function exitWords({ exitCode }: Exit): Text {
  const meaning = EXIT_MEANINGS[exitCode];
  return say`exit code ${exitCode}${meaning ? plain(` (${meaning})`) : NOTHING}`;
}

export function restartWords({ status }: ContainerState): Text {
  return status.restartCount > 0 ? say` It has been restarted ${count(status.restartCount, 'time')}.` : NOTHING;
}

/** For a container that the main ones wait for. */
export function heldUpWords({ stage }: CauseContext, { role }: ContainerState): Text {
  if (role === 'container' || stage !== 'starting') return NOTHING;
  return role === 'sidecar'
    ? say` The main containers wait for it.`
    : say` The main containers start only after it has finished.`;
}
