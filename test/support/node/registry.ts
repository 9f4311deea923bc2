import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, createReadStream, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { LOOPBACK } from '../ports.js';
import { temporaryFolder } from '../processes.js';
import { busybox, run } from './programs.js';

/** containerd speaks plain HTTP to localhost, and TLS to any other name, such as REGISTRY_HOST. */
export const REGISTRY = 'localhost:5000';
export const REGISTRY_HOST = 'registry.test';
export const REGISTRY_LOGIN = { username: 'puller', password: 'open-sesame' };

/** Busybox, which sleeps until it is told to stop. It is the nodes' sandbox image too. */
export const BASE_IMAGE = `${REGISTRY}/app:1`;

const SLEEPER = { Env: ['PATH=/bin'], Cmd: ['sh', '-c', 'trap "exit 0" TERM; sleep 86400 & wait'] };
const OCI = 'application/vnd.oci.image';
const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

/** An OCI descriptor, with the file that it describes. */
type Blob = { mediaType: string; digest: string; size: number; path: string };

/**
 * A registry that only serves pulls, on port 5000, and on 5443 with a certificate that no node trusts.
 * A repository's name makes it misbehave: `private/…` wants REGISTRY_LOGIN, `status-503/…` answers so,
 * and `stalled/…` never sends an image's content.
 */
export async function startRegistry(tls: { cert: string; key: string }) {
  const folder = temporaryFolder('registry');
  const blobs = new Map<string, Blob>();
  const tags = new Map<string, Blob>();

  function serve(request: IncomingMessage, response: ServerResponse) {
    const [, repository = '', kind, name] = /^\/v2\/(.+)\/(manifests|blobs)\/([^?]+)/.exec(request.url ?? '') ?? [];
    const refuse = (status: number, headers = {}) => response.writeHead(status, headers).end();
    const status = /^status-(\d+)\//.exec(repository)?.[1];
    if (status) return refuse(Number(status));
    const login = `Basic ${btoa(`${REGISTRY_LOGIN.username}:${REGISTRY_LOGIN.password}`)}`;
    if (repository.startsWith('private/') && request.headers.authorization !== login) {
      return refuse(401, { 'www-authenticate': 'Basic realm="test"' });
    }
    const blob = blobs.get(name) ?? tags.get(`${repository}:${name}`);
    if (!blob) return refuse(404);
    const headers = {
      'content-type': blob.mediaType,
      'content-length': blob.size,
      'docker-content-digest': blob.digest,
    };
    response.writeHead(200, headers);
    if (request.method === 'HEAD') return response.end();
    if (kind === 'blobs' && repository.startsWith('stalled/')) return response.flushHeaders();
    createReadStream(blob.path).pipe(response);
  }

  function store(type: string, content: Buffer | object) {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    const descriptor = { mediaType: `${OCI}.${type}`, digest, size: bytes.length };
    const path = join(folder.path, digest);
    writeFileSync(path, bytes);
    blobs.set(digest, { ...descriptor, path });
    return descriptor;
  }

  const layer = store('layer.v1.tar', await busyboxLayer(folder.path));

  /** Publishes busybox as `repository:tag`, with these fields of an image's config. */
  function publish(name: string, config: object = {}, architecture = ARCHITECTURE) {
    const platform = { os: 'linux', architecture };
    // The label gives each image an id of its own, so that no node has it already under another name.
    const settings = { ...SLEEPER, Labels: { name }, ...config };
    const image = { ...platform, config: settings, rootfs: { type: 'layers', diff_ids: [layer.digest] } };
    const document = (type: string, fields: object) =>
      store(type, { schemaVersion: 2, mediaType: `${OCI}.${type}`, ...fields });
    const manifest = document('manifest.v1+json', { config: store('config.v1+json', image), layers: [layer] });
    const index = document('index.v1+json', { manifests: [{ ...manifest, platform }] });
    tags.set(name, blobs.get(index.digest) as Blob);
  }

  /** Publishes an image that buildah has pushed to `dir:` and this path. */
  function publishFolder(name: string, path: string) {
    const manifest = JSON.parse(readFileSync(join(path, 'manifest.json'), 'utf8'));
    for (const blob of [manifest.config, ...manifest.layers]) {
      blobs.set(blob.digest, { ...blob, path: join(path, blob.digest.replace('sha256:', '')) });
    }
    tags.set(name, blobs.get(store('manifest.v1+json', manifest).digest) as Blob);
  }

  publish('app:1');
  const servers = [createServer(serve).listen(5000, LOOPBACK), createTlsServer(tls, serve).listen(5443, LOOPBACK)];
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return {
    publish,
    publishFolder,
    stop() {
      for (const server of servers) server.close().closeAllConnections();
      folder.remove();
    },
  };
}

async function busyboxLayer(parent: string): Promise<Buffer> {
  const root = join(parent, 'root');
  for (const path of ['bin', 'etc', 'tmp']) mkdirSync(join(root, path), { recursive: true });
  const program = await busybox();
  copyFileSync(program, join(root, 'bin/busybox'));
  const applets = (await run(program, ['--list'])).stdout.trim().split('\n');
  for (const applet of applets) if (applet !== 'busybox') symlinkSync('busybox', join(root, 'bin', applet));
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n');
  const tar = ['--create', '--owner=0', '--group=0', '--directory', root, '.'];
  return (await run('tar', tar, { encoding: 'buffer', maxBuffer: 2 ** 26 })).stdout;
}
