import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { condaPackage } from '../binaries.js';
import { cached, debianPackage, run } from './programs.js';
import { isRoot } from './sandbox.js';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const AUTHORITIES = '/etc/ssl/certs/ca-certificates.crt';

/** By default buildah raises these limits above what a CI job may have. */
const BUILD_FLAGS = ['--pull=never', '--network=host', '--ulimit=nofile=4096', '--ulimit=nproc=4096'];

const DEBIAN = [
  'FROM scratch',
  'ADD root.tar /',
  'COPY authorities.crt /etc/',
  'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin NODE_EXTRA_CA_CERTS=/etc/authorities.crt',
  // conda-forge's OpenSSL would look for its config in the cache folder that it was installed in.
  'ENV OPENSSL_CONF=/dev/null',
];

const PACKAGE_ON_DEBIAN = ['FROM debian', 'COPY --from=package bin /opt/bin', 'COPY --from=package lib /opt/lib'];

/** Images from which the Dockerfile takes one program: its conda-forge package, and its path in the real image. */
const SINGLE_PROGRAMS: Record<string, [spec: string, path: string]> = {
  'alpine/helm': ['kubernetes-helm', '/usr/bin/helm'],
  'registry.k8s.io/kustomize/kustomize': ['kustomize', '/app/kustomize'],
};

/** A minimal Debian with apt, as a tar file. */
async function debianRoot(): Promise<string> {
  const tool = join(await debianPackage('mmdebstrap'), 'usr/bin/mmdebstrap');
  const folder = await cached('debian-root', async (draft) => {
    const [program, ...args] = [...ownMounts(), tool, '--variant=apt', '--quiet', 'bookworm', join(draft, 'root.tar')];
    await run(program, args);
    await run('tar', ['--delete', '--wildcards', '--file', join(draft, 'root.tar'), './dev/?*']);
  });
  return join(folder, 'root.tar');
}

/** Another user's tools make a mount namespace by themselves. Root's would mount on the machine. */
const ownMounts = () => (isRoot() ? ['unshare', '--mount'] : []);

/**
 * Builds deploy/Dockerfile, and an image for the chart's Redis, into the folders `bot` and `redis` in `folder`.
 * No image is pulled: each one that the Dockerfile names is first made here, of Debian and conda-forge's programs.
 */
export async function buildImages(folder: string): Promise<void> {
  const program = join(await condaPackage('buildah'), 'buildah');
  const at = (name: string) => join(folder, name);
  writeFileSync(at('policy.json'), JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
  const storage = ['--root', at('storage'), '--runroot', at('run'), '--storage-driver', 'overlay'];
  // buildah insists on finding its network helper, though a build on the machine's own network never runs it.
  symlinkSync('/bin/false', at('netavark'));
  const settings = `engine.helper_binaries_dir = ["${folder}"]\nnetwork.network_config_dir = "${at('networks')}"`;
  writeFileSync(at('containers.conf'), settings);
  const env = { ...process.env, BUILDAH_ISOLATION: 'chroot', CONTAINERS_CONF: at('containers.conf') };
  const buildah = (...args: string[]) => {
    const [first, ...rest] = [...ownMounts(), program, ...storage, ...args];
    return run(first, rest, { env, maxBuffer: 2 ** 26 });
  };
  const policy = `--signature-policy=${at('policy.json')}`;
  const build = (tag: string, file: string, context: string, ...flags: string[]) =>
    buildah('build', policy, ...BUILD_FLAGS, '--tag', tag, '--file', file, ...flags, context);

  /** The instructions can copy from `package`, which is the conda-forge package's whole tree. */
  async function make(tag: string, spec: string, ...instructions: string[]) {
    const tree = dirname(realpathSync(await condaPackage(spec)));
    writeFileSync(at('Containerfile'), instructions.join('\n'));
    await build(tag, at('Containerfile'), at('context'), `--build-context=package=${tree}`);
  }

  mkdirSync(at('context'));
  copyFileSync(await debianRoot(), at('context/root.tar'));
  // npm has to trust whatever this machine trusts, such as a company's proxy.
  writeFileSync(at('context/authorities.crt'), existsSync(AUTHORITIES) ? readFileSync(AUTHORITIES) : '');
  try {
    writeFileSync(at('Containerfile'), DEBIAN.join('\n'));
    await build('debian', at('Containerfile'), at('context'));
    const dockerfile = join(ROOT, 'deploy/Dockerfile');
    for (const image of imagesNamedIn(readFileSync(dockerfile, 'utf8'))) {
      const [name, tag] = image.split(/[:@]/);
      if (name === 'node') {
        await make(image, `nodejs=${Number.parseInt(tag, 10)}`, ...PACKAGE_ON_DEBIAN);
      } else {
        const [spec, path] = SINGLE_PROGRAMS[name] ?? [];
        if (!spec) throw new Error(`deploy/Dockerfile uses ${image}, and the tests have no stand-in for that image.`);
        await make(image, spec, 'FROM scratch', `COPY --from=package bin/${path.split('/').at(-1)} ${path}`);
      }
    }
    await make('redis', 'redis-server', ...PACKAGE_ON_DEBIAN);
    await build('bot', dockerfile, ROOT);
    for (const image of ['bot', 'redis'])
      await buildah('push', policy, '--disable-compression', image, `dir:${at(image)}`);
  } finally {
    // Some of the layers' files belong to subordinate user ids, which only buildah can remove.
    await buildah('rmi', '--all', '--force');
  }
}

/** A stage's name has no tag, and an image's has. */
function imagesNamedIn(dockerfile: string): Set<string> {
  return new Set([...dockerfile.matchAll(/^(?:FROM |COPY --from=)(\S+:\S+)/gm)].map(([, image]) => image));
}
