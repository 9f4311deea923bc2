import { posix } from 'node:path';
import { nearestMiss } from '../../../model/near-miss.js';
import type { Container, PodVolume, RawPod } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { list, NOTHING, say } from '../../../model/text.js';
import { configMapKeys } from '../../facts/config-references.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editContainer } from '../../proposals/containers.js';
import type { Proposal } from '../../proposals/proposal.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';

type Mount = NonNullable<Container['volumeMounts']>[number];

const trimmed = (path: string) => path.replace(/(?<=.)\/+$/, '');

/** The files of a ConfigMap or Secret volume; undefined for another kind, or where they cannot be known. */
async function filesIn(context: CauseContext, { configMap, secret }: PodVolume): Promise<string[] | undefined> {
  const items = (configMap ?? secret)?.items;
  if (items?.length) return items.map(({ path }) => path);
  return configMap?.name ? configMapKeys(context, configMap.name) : undefined;
}

function editMount({ container }: ContainerState, mount: Mount, title: Text, change: Partial<Mount>): Proposal {
  const { mountPath, subPath } = { ...mount, ...change };
  return {
    title,
    fidelity: 'corrects',
    changes: [
      editContainer(container.name, ({ volumeMounts = [] }) => {
        Object.assign(volumeMounts.find(({ mountPath }) => mountPath === mount.mountPath) ?? {}, change);
      }),
    ],
    assumption: say`It assumes that ${subPath ?? ''} is the file that is meant to be at ${mountPath}.`,
  };
}

const volumeOf = ({ spec }: RawPod, mount: Mount) => spec.volumes?.find(({ name }) => name === mount.name);

/** A `subPath` that is none of its volume's files. The kubelet makes an empty directory for it, without a word. */
export async function strayedSubPath(context: CauseContext, state: ContainerState, mount: Mount) {
  const { subPath } = mount;
  const volume = volumeOf(context.pod, mount);
  const files = subPath && volume && (await filesIn(context, volume));
  if (!subPath || !volume || !files || files.some((file) => `${file}/`.startsWith(`${trimmed(subPath)}/`)))
    return undefined;
  const meant = nearestMiss(subPath, files) ?? (files.length === 1 ? files[0] : undefined);
  const source =
    volume.configMap?.items?.length || !volume.configMap
      ? say`file of volume ${volume.name}`
      : say`key of ConfigMap ${volume.configMap.name ?? ''}`;
  const has = files.length > 0 ? say` (it has ${list(meant ? [meant] : files, 3)})` : NOTHING;
  return explanation(
    say`its ${'subPath'} ${subPath} is no ${source}${has}, so an empty directory takes the place of the file ${mount.mountPath}`,
    meant
      ? editMount(state, mount, say`Change ${'subPath'} from ${subPath} to ${meant}`, { subPath: meant })
      : say`Correct the ${'subPath'} of the mount at ${mount.mountPath}`,
  );
}

async function wrongKind(context: CauseContext, state: ContainerState, mount: Mount, volume: PodVolume) {
  const { mountPath, subPath } = mount;
  const files = await filesIn(context, volume);
  if (volume.hostPath) {
    return explanation(
      say`the host path ${volume.hostPath.path} cannot be mounted at ${mountPath}: one is a file and the other a directory. A host path that is missing and has no ${'type'} is made as a directory`,
      say`Check what ${volume.hostPath.path} is on ${nodeWords(context.pod)}, and give volume ${volume.name} that ${'type'}`,
    );
  }
  if (!subPath && !mount.subPathExpr) {
    const meant = files?.length === 1 ? files[0] : files?.find((file) => file === posix.basename(mountPath));
    return explanation(
      say`volume ${volume.name} is a directory, and cannot be mounted over the file ${mountPath}. To mount one of its files takes a ${'subPath'}`,
      meant
        ? editMount(state, mount, say`Add ${`subPath: ${meant}`} to the mount at ${mountPath}`, { subPath: meant })
        : say`Add a ${'subPath'} to the mount at ${mountPath}, or mount the volume at a directory`,
    );
  }
  if (subPath && files?.includes(subPath)) {
    const whole = posix.join(mountPath, posix.basename(subPath));
    return explanation(
      say`its ${'subPath'} ${subPath} is a file, and cannot be mounted over the directory ${mountPath}. The ${'mountPath'} has to name the file`,
      editMount(state, mount, say`Change ${'mountPath'} from ${mountPath} to ${whole}`, { mountPath: whole }),
    );
  }
  return (
    (await strayedSubPath(context, state, mount)) ??
    explanation(
      say`its ${'subPath'} ${subPath ?? mount.subPathExpr ?? ''} cannot be mounted at ${mountPath}: one is a file and the other a directory. A ${'subPath'} that volume ${volume.name} lacks is made as a directory`,
      say`Check that volume ${volume.name} has that ${'subPath'} as a file or key, and that the ${'mountPath'} names a file`,
    )
  );
}

/** The runtime's failure to put a volume in its place. */
export async function badMount(context: CauseContext, fault: ContainerFault): Promise<Explanation | undefined> {
  const { message = '', container } = fault;
  const { volumeMounts = [] } = container;
  const target = trimmed(/to rootfs (?:"[^"]*" )?at "([^"]+)"/.exec(message)?.[1] ?? '');
  const mount = volumeMounts.find(({ mountPath }) => trimmed(mountPath) === target);
  const volume = mount && volumeOf(context.pod, mount);
  if (!mount || !volume) return undefined;
  // /var/run is a link to /run in most images.
  const real = (path: string) => `${trimmed(path).replace(/^\/var\/run\b/, '/run')}/`;
  const outer = volumeMounts.find((other) => {
    const { configMap, secret, projected, downwardAPI } = volumeOf(context.pod, other) ?? {};
    const isFixed = other.readOnly || configMap || secret || projected || downwardAPI;
    return other !== mount && isFixed && real(target).startsWith(real(other.mountPath));
  });
  if (outer && /read-only file system|not a directory|no such file/.test(message)) {
    return explanation(
      say`volume ${volume.name} cannot be mounted at ${target}, which lies inside the read-only volume ${outer.name} at ${outer.mountPath}`,
      say`Mount one of the two volumes elsewhere, or join them in one ${'projected'} volume`,
    );
  }
  return /not a directory|is a directory/.test(message) ? wrongKind(context, fault, mount, volume) : undefined;
}
