import { found } from '../../../model/lookup.js';
import type { ConfigMap } from '../../../model/raw.js';
import { say } from '../../../model/text.js';
import { referencedObject } from '../../facts/config-references.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerWords, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';

/** Linux starts no program that has a longer argument or variable. */
const LONGEST_STRING = 128 * 1024;

/** A variable or an argument that is too long. The program then exits at once, and only its log says why. */
export async function oversizedValue({ lookup, namespace }: CauseContext, { container }: ContainerState) {
  const { env = [], envFrom = [], command = [], args = [] } = container;
  const dataOf = async (name?: string) =>
    (name && found(await lookup.get<ConfigMap>(referencedObject({ kind: 'ConfigMap', name }, namespace)))?.data) || {};
  const whole = envFrom.map(async ({ configMapRef }) => Object.entries(await dataOf(configMapRef?.name)));
  const single = env.map(async ({ name, value, valueFrom }) => {
    const { name: source, key = '' } = valueFrom?.configMapKeyRef ?? {};
    return [[name, value ?? (await dataOf(source))[key] ?? '']];
  });
  const variables = (await Promise.all([...whole, ...single])).flat();
  const [name] = variables.find((pair) => Buffer.byteLength(pair.join('=')) >= LONGEST_STRING) ?? [];
  if (!name && ![...command, ...args].some((word) => Buffer.byteLength(word) >= LONGEST_STRING)) return undefined;
  return explanation(
    say`${name ? say`its variable ${name}` : say`one of its arguments`} is too long: Linux allows 128Ki for each, and refuses the program with "argument list too long"`,
    say`Mount that value as a file instead`,
  );
}

function binaryVariable(message: string): Explanation | undefined {
  if (!/contains? nul|invalid UTF-8/.test(message)) return undefined;
  const name = /"([\w.-]+)[="]/.exec(message)?.[1];
  return explanation(
    say`${name ? say`its variable ${name}` : say`one of its variables`} holds binary data, and the environment can hold only text. It usually comes from a Secret`,
    say`Mount that Secret's key as a file, or correct its base64 encoding`,
  );
}

function badSubPath(fault: ContainerFault): Explanation | undefined {
  const { message = '', container } = fault;
  const unset = /^(?:Error: )?missing value for (.+)/.exec(message)?.[1];
  if (unset) {
    return explanation(
      say`a ${'subPathExpr'} uses the variable ${unset}, which is not set or is empty`,
      say`Define ${unset} in the ${'env'} of ${containerWords(fault)}`,
    );
  }
  if (/SubPath .* must not be an absolute path|unable to provision SubPath/.test(message)) {
    return explanation(
      say`a ${'subPathExpr'} expands to a path that starts with ${'/'} or has a ${'..'} in it`,
      say`Make that ${'subPathExpr'} a path inside the volume`,
    );
  }
  const volume = /failed to (?:prepare subPath|create subPath directory) for volumeMount "([^"]+)"/.exec(message)?.[1];
  const { subPath, subPathExpr } = container.volumeMounts?.find(({ name }) => name === volume) ?? {};
  return volume
    ? explanation(
        say`its ${'subPath'} ${subPath ?? subPathExpr ?? ''} cannot be opened or made in volume ${volume}. A part of it may be a file or a link, or the volume may be read-only or full`,
        say`Correct the ${'subPath'}, or create it in volume ${volume}; the kubelet's log has the exact error`,
      )
    : undefined;
}

function badSecurity({ pod }: CauseContext, fault: ContainerFault): Explanation | undefined {
  const { message = '', container } = fault;
  const node = nodeWords(pod);
  const settings = { ...pod.spec.securityContext, ...container.securityContext };
  const seccomp = settings.seccompProfile?.localhostProfile;
  if (seccomp && /seccomp.*no such file/s.test(message)) {
    return explanation(
      say`its seccomp profile ${seccomp} is not on ${node}`,
      say`Put ${seccomp} in the kubelet's ${'seccomp'} folder on the nodes, or use ${'type: RuntimeDefault'}`,
    );
  }
  const appArmor = /apparmor profile not found (\S+)/i.exec(message)?.[1];
  if (appArmor) {
    return explanation(
      say`its AppArmor profile ${appArmor} is not loaded on ${node}`,
      say`Load ${appArmor} on the nodes, or use ${'type: RuntimeDefault'}`,
    );
  }
  if (!/no (users|groups) found|unable to find (user|group)/.test(message)) return undefined;
  return explanation(
    say`image ${container.image ?? ''} names a user or group that is not in its own ${'/etc/passwd'} or ${'/etc/group'}`,
    say`Set a numeric ${'runAsUser'} on ${containerWords(fault)}, or add that user to the image`,
  );
}

function badLaunch({ pod }: CauseContext, fault: ContainerFault): Explanation | undefined {
  const { message = '', container } = fault;
  const { workingDir } = container;
  if (workingDir && /chdir to cwd|init: mkdir /.test(message)) {
    return explanation(
      say`its ${'workingDir'} ${workingDir} is not a directory that its user can enter`,
      say`Correct the ${'workingDir'} of ${containerWords(fault)}`,
    );
  }
  if (/argument list too long|message larger than max/.test(message)) {
    return explanation(
      say`its variables and arguments are too large for the node to pass on`,
      say`Mount large values as files, and set ${'enableServiceLinks: false'} if the namespace has many Services`,
    );
  }
  return /no space left on device/.test(message)
    ? explanation(say`the disk of ${nodeWords(pod)} is full`, say`Free or add disk space on ${nodeWords(pod)}`)
    : undefined;
}

/** The other settings over which the kubelet or the runtime refuses a container. */
export function badSetting(context: CauseContext, fault: ContainerFault): Explanation | undefined {
  return (
    binaryVariable(fault.message ?? '') ?? badSubPath(fault) ?? badSecurity(context, fault) ?? badLaunch(context, fault)
  );
}
