import { chownSync, copyFileSync, linkSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from '../admin-client.js';
import type { ControlPlane } from '../control-plane.js';
import { startProcess, temporaryFolder } from '../processes.js';
import { busybox, nodePrograms } from './programs.js';
import { BASE_IMAGE, REGISTRY_HOST } from './registry.js';
import { currentSandbox, SANDBOX_ADDRESS } from './sandbox.js';
import { DNS_ADDRESS } from './services.js';

export interface NodeOptions {
  /** Fields of a KubeletConfiguration. */
  kubelet?: KubeObject;
  /** The prefix length of the node's pod range, or false for a node without a network plugin. */
  podPrefix?: number | false;
}

export type RealNode = Awaited<ReturnType<typeof startNode>>;

/** The first process of the node. With its own /run and /var, every program keeps its usual paths. */
const BOOT = `set -e
busybox hostname "$NODE"
busybox ip address add "$ADDRESS/32" dev eth0
mount -t tmpfs none /run
mount --bind var /var
mkdir -p /var/lib /var/log /var/disk
ln -s /run /var/run
for file in hosts resolv.conf; do mount --bind $file /etc/$file; done
mount --make-rshared /
containerd --config containerd.toml &
until [ -S /run/containerd/containerd.sock ]; do kill -0 $!; sleep 0.1; done
kubelet --config kubelet.json --kubeconfig kubeconfig --node-ip "$ADDRESS" &
wait $!
`;

/** An unprivileged user has no cgroups to give, so runc must not see those fields of a container's spec. */
const RUNC_WITHOUT_CGROUPS = `#!/bin/sh
bundle=$(printf '%s\\n' "$@" | sed -n '/^--bundle$/ { n; p }')
[ -z "$bundle" ] || sed -i -E 's/"(cgroupsPath|resources)":/"ignored-\\1":/g' "$bundle/config.json"
exec runc "$@"
`;

const containerdConfig = (folder: string) => `version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${BASE_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "${folder}/bin", conf_dir = "${folder}/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.BinaryName = "${folder}/bin/runc-without-cgroups"
`;

const kubeletConfig = (address: string) => ({
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  featureGates: { KubeletInUserNamespace: true },
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  makeIPTablesUtilChains: false,
  failSwapOn: false,
  volumePluginDir: '/var/lib/volume-plugins',
  // The nodes share one network, which nothing outside the sandbox can reach.
  address,
  healthzPort: 0,
  authentication: { webhook: { enabled: false }, anonymous: { enabled: true } },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [DNS_ADDRESS],
  clusterDomain: 'cluster.local',
  // How full the machine's disk is must not decide a test.
  evictionHard: { 'memory.available': '1Mi' },
  imageGCHighThresholdPercent: 100,
  // A suite starts all its pods at once.
  registryPullQPS: 0,
  serializeImagePulls: false,
});

function networkConfig(number: number, prefix: number) {
  const ipam = { type: 'host-local', subnet: `172.31.${number}.0/${prefix}` };
  const plugins = [{ type: 'bridge', bridge: `pods${number}`, isDefaultGateway: true, ipam }];
  return JSON.stringify({ cniVersion: '1.0.0', name: 'pods', plugins });
}

let started = 0;

/** A real kubelet and containerd, as the sandbox's user, in mount, pid, IPC and host name namespaces of their own. */
export async function startNode(plane: ControlPlane, name: string, { kubelet, podPrefix = 24 }: NodeOptions = {}) {
  const { uid, gid, unprivileged } = currentSandbox();
  const number = ++started;
  const address = SANDBOX_ADDRESS.replace(/1$/, String(number + 1));
  const folder = temporaryFolder('node');
  const at = (...path: string[]) => join(folder.path, ...path);
  const write = (path: string, content: string) => {
    writeFileSync(at(path), content, { mode: 0o755 });
    chownSync(at(path), uid, gid);
  };
  for (const path of ['.', 'bin', 'cni', 'var']) {
    mkdirSync(at(path), { recursive: true });
    chownSync(at(path), uid, gid);
  }
  // The sandbox's user may have no way into the cache.
  for (const [program, path] of Object.entries({ ...(await nodePrograms()), busybox: await busybox() })) {
    linkOrCopy(realpathSync(path), at('bin', program));
  }
  write('bin/runc-without-cgroups', RUNC_WITHOUT_CGROUPS);
  write('hosts', `127.0.0.1 localhost ${REGISTRY_HOST}\n`);
  write('resolv.conf', `nameserver ${DNS_ADDRESS}\n`);
  write('kubeconfig', readFileSync(plane.kubeconfig, 'utf8'));
  write('containerd.toml', containerdConfig(folder.path));
  write('kubelet.json', JSON.stringify({ ...kubeletConfig(address), ...kubelet }));
  if (podPrefix) write('cni/pods.conflist', networkConfig(number, podPrefix));

  const namespaces = ['--mount', '--pid', '--ipc', '--uts', '--mount-proc', '--fork', '--kill-child'];
  const [program, ...args] = [...unprivileged, 'unshare', ...namespaces, 'sh', '-c', BOOT];
  const env = { PATH: `${at('bin')}:/usr/sbin:/usr/bin:/sbin:/bin`, NODE: name, ADDRESS: address };
  const child = startProcess(program, args, { cwd: folder.path, env });
  const stop = async () => {
    await child.kill();
    folder.remove();
  };
  const isUp = ({ status, spec }: KubeObject) =>
    status.conditions?.some(({ type, status }) => type === 'Ready' && status === (podPrefix ? 'True' : 'False')) &&
    Boolean(podPrefix) === !spec.taints?.length;
  const options = { timeout: 150_000, giveUp: child.obituary, detail: () => child.output().slice(-3000) };
  await plane.admin.waitFor({ apiVersion: 'v1', kind: 'Node', name }, isUp, options).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    name,
    /** The parent of the node's first process. */
    pid: child.pid,
    logs: child.output,
    /** Ends the kubelet and every container at once, as a power cut would. */
    stop,
  };
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}
