import type { Container, PodVolume, RawPod } from '../../../model/raw.js';
import { NOTHING, say } from '../../../model/text.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import { editTemplate } from '../../proposals/proposal.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';

const NOT_FOUND = /executable file (`[^`]*` )?not found|no such file or directory/i;

/** The mount under which a path lies, with its volume. */
function mountOver({ spec }: RawPod, { volumeMounts = [] }: Container, path: string) {
  const [mount] = volumeMounts
    .filter(({ mountPath }) => `${path}/`.startsWith(mountPath.replace(/\/*$/, '/')))
    .toSorted((a, b) => b.mountPath.length - a.mountPath.length);
  const volume = spec.volumes?.find(({ name }) => name === mount?.name);
  return mount && volume && { mount, volume };
}

const filesOf = ({ configMap, secret, projected }: PodVolume) => configMap ?? secret ?? projected;

function makeExecutable(name: string): Proposal {
  return {
    title: say`Set ${'defaultMode: 0555'} on volume ${name}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        const files = spec.volumes?.filter((volume) => volume.name === name).map(filesOf)[0];
        if (files) files.defaultMode = 0o555;
      }),
    ],
    assumption: say`It assumes that the file is a script or a program that the image can run.`,
  };
}

function notExecutable(pod: RawPod, state: ContainerState, program: string): Explanation {
  const { volume } = mountOver(pod, state.container, program) ?? {};
  const files = volume && filesOf(volume);
  if (volume && files && ((files.defaultMode ?? 0o644) & 0o111) === 0) {
    const why = say`its command ${program} is not executable, since volume ${volume.name} has no ${'defaultMode'} that makes its files so`;
    const isPrivate = volume.configMap === undefined;
    return explanation(
      why,
      isPrivate
        ? say`Give volume ${volume.name} a ${'defaultMode'} that allows execution`
        : makeExecutable(volume.name),
    );
  }
  return explanation(
    say`its command ${program} is not executable by the container's user, or is a directory`,
    say`Make ${program} executable in the image, or correct the command`,
  );
}

function notFound(pod: RawPod, state: ContainerState, written: string): Explanation {
  const { command, args } = state.container;
  const [program = '', ...rest] = written.split(/\s+/);
  const correct = say`Correct the ${'command'} or the image of ${containerWords(state)}`;
  if (rest.length > 0) {
    return explanation(
      say`its whole command line, ${`${program} …`}, is written as one word, and no program of that name exists`,
      say`Make each word of the ${'command'} an item of the list, or run the line with ${'sh -c'}`,
    );
  }
  if (!command?.length && args?.[0] === program && program.startsWith('-')) {
    return explanation(
      say`the image has no entrypoint, so the first of its ${'args'}, ${program.replace(/=.*/, '')}, is taken for the program, and is not found`,
      say`Name the program in the ${'command'} of ${containerWords(state)}`,
    );
  }
  const over = mountOver(pod, state.container, program);
  if (over) {
    return explanation(
      say`its command ${program} is not found in volume ${over.volume.name}, which is mounted at ${over.mount.mountPath} and hides what the image has there`,
      say`Mount volume ${over.volume.name} elsewhere, or correct the command`,
    );
  }
  const place = program.includes('/') ? NOTHING : say`'s ${'PATH'}`;
  return explanation(say`its command ${program} is not found in the image${place}`, correct);
}

/** The program that the runtime could not start, in runc's words or crun's. */
export function programIn(message: string): string | undefined {
  return /exec: "(.+?)": |executable file `([^`]+)`/s.exec(message)?.slice(1).find(Boolean);
}

export function badCommand({ pod }: CauseContext, fault: ContainerFault): Explanation | undefined {
  const { message = '' } = fault;
  if (/no command specified/i.test(message)) {
    return explanation(
      say`it has no command to run, since the image has no entrypoint and the pod gives none`,
      say`Set a ${'command'} on ${containerWords(fault)}, or build one into the image`,
    );
  }
  const program = programIn(message);
  if (!program) return undefined;
  if (/permission denied|is a directory/.test(message)) return notExecutable(pod, fault, program);
  return NOT_FOUND.test(message) ? notFound(pod, fault, program) : undefined;
}
