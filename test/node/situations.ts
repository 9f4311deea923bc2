import { BASE_IMAGE, REGISTRY, REGISTRY_HOST, REGISTRY_LOGIN } from '../support/node/registry.js';
import { job } from '../support/objects.js';

/* Ways in which a pod with a node gets stuck. Each becomes a workload `app` in a namespace named after it. */

export interface Situation {
  /** The leading cause, and what its summary must say. */
  code: string;
  says: RegExp;
  /** The advice is to wait at first. In all other situations it has to be to act. */
  isPatient?: true;
  /** What the first fix's title must say. */
  fix?: RegExp;
  /** Options of `deployment`. */
  pod: object;
  /** In place of a Deployment, which replaces failed pods by the thousand. */
  controller?: typeof job;
  node?: keyof typeof NODES;
  /** Made first, in the same namespace. */
  objects?: object[];
}

export const NODES = {
  main: { kubelet: { maxPods: 200, volumeStatsAggPeriod: '5s' } },
  'one-pull-at-a-time': { kubelet: { serializeImagePulls: true } },
  'one-address': { podPrefix: 30 },
  'no-network': { podPrefix: false },
  'switched-off': {},
} as const;

/** Further images: the fields of their config, and their architecture. */
export const IMAGES: Record<string, [config?: object, architecture?: string]> = {
  'private/app:1': [],
  'stalled/model:1': [],
  'stalled/model:2': [],
  'small:1': [],
  'foreign:1': [{}, 's390x'],
  'no-command:1': [{ Cmd: undefined }],
  'named-user:1': [{ User: 'nobody' }],
  'unknown-user:1': [{ User: 'ghost' }],
};

const named = (kind: string, name: string, fields: object, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});
const settings = named('ConfigMap', 'settings', { data: { 'app.conf': 'x', LOG_LEVEL: 'info' } });
const database = named('Secret', 'database', { stringData: { password: 'x' } });

function pullSecret(
  name: string,
  { password = REGISTRY_LOGIN.password, type = 'kubernetes.io/dockerconfigjson' } = {},
) {
  const auths = { [REGISTRY]: { ...REGISTRY_LOGIN, password } };
  return named('Secret', name, { type, stringData: { '.dockerconfigjson': JSON.stringify({ auths }) } });
}

const image = (name: string, more = {}) => ({ image: `${REGISTRY}/${name}`, ...more });
const privateImage = (secret?: string) => image('private/app:1', secret && { imagePullSecrets: [{ name: secret }] });
const shell = (script: string) => ({ command: ['sh', '-c', script] });
const container = (fields: object) => ({ container: fields });
const init = (fields: object) => ({ initContainers: [{ name: 'setup', image: BASE_IMAGE, ...fields }] });
const sidecar = (fields: object) => init({ name: 'proxy', restartPolicy: 'Always', ...fields });
const mounting = (source: object, mount = {}) => ({
  volumes: [{ name: 'data', ...source }],
  container: { volumeMounts: [{ name: 'data', mountPath: '/data', ...mount }] },
});
const hostPath = (path: string, type: string) => mounting({ hostPath: { path, type } });
const postStart = (handler: object) => ({ lifecycle: { postStart: handler } });
const probe = (fields = {}) => ({ httpGet: { path: '/healthz', port: 8080 }, periodSeconds: 2, ...fields });
const variable = (valueFrom: object) => container({ env: [{ name: 'VALUE', valueFrom }] });
const everywhere = { tolerations: [{ operator: 'Exists' }] };

const images: Record<string, Situation> = {
  'tag-missing': { code: 'image-not-found', says: /repository or the tag/, pod: image('app:2') },
  'init-tag-missing': { code: 'image-not-found', says: /init container setup/, pod: init(image('app:3')) },
  'name-invalid': { code: 'image-name-invalid', says: /placeholder/, pod: image('app:{{tag}}') },
  'never-pulled': {
    code: 'image-never-pulled',
    says: /Never/,
    pod: image('small:1', container({ imagePullPolicy: 'Never' })),
  },
  'wrong-platform': { code: 'image-wrong-platform', says: /not built for/, pod: image('foreign:1') },
  'no-pull-secret': {
    code: 'image-pull-denied',
    says: /no imagePullSecrets/,
    fix: /Add pull secret regcred/,
    pod: privateImage(),
    objects: [pullSecret('regcred')],
  },
  'pull-secret-misspelt': {
    code: 'image-pull-denied',
    says: /reg-cred does not exist/,
    fix: /Use pull secret regcred/,
    pod: privateImage('reg-cred'),
    objects: [pullSecret('regcred')],
  },
  'pull-secret-wrong': {
    code: 'image-pull-denied',
    says: /wrong or expired/,
    pod: privateImage('regcred'),
    objects: [pullSecret('regcred', { password: 'guess' })],
  },
  'pull-secret-opaque': {
    code: 'image-pull-denied',
    says: /dockerconfigjson/,
    pod: privateImage('regcred'),
    objects: [pullSecret('regcred', { type: 'Opaque' })],
  },
  'registry-403': { code: 'image-pull-denied', says: /denies/, pod: image('status-403/app:1') },
  'registry-429': { code: 'image-rate-limited', says: /rate limit/, pod: image('status-429/app:1') },
  'registry-500': { code: 'image-pull-failed', says: /500/, pod: image('status-500/app:1') },
  'registry-503': { code: 'image-pull-failed', says: /503/, pod: image('status-503/app:1') },
  'registry-504': { code: 'image-pull-failed', says: /504/, pod: image('status-504/app:1') },
  'registry-down': { code: 'registry-unreachable', says: /refused/, pod: { image: 'localhost:5999/app:1' } },
  'registry-unknown': { code: 'registry-unreachable', says: /DNS/, pod: { image: 'nowhere.test/app:1' } },
  'registry-plain': { code: 'registry-untrusted', says: /plain HTTP/, pod: { image: `${REGISTRY_HOST}:5000/app:1` } },
  'registry-tls': { code: 'registry-untrusted', says: /certificate/, pod: { image: `${REGISTRY_HOST}:5443/app:1` } },
  'pull-slow': { code: 'image-pulling', says: /still being pulled/, isPatient: true, pod: image('stalled/model:1') },
  'pull-queued': {
    code: 'image-pulling',
    says: /queued behind/,
    isPatient: true,
    pod: image('small:1'),
    node: 'one-pull-at-a-time',
  },
};

const references: Record<string, Situation> = {
  'configmap-misspelt': {
    code: 'configmap-missing',
    says: /setings, which does not exist/,
    fix: /Use ConfigMap settings/,
    pod: mounting({ configMap: { name: 'setings' } }),
    objects: [settings],
  },
  'configmap-key': {
    code: 'config-key-missing',
    says: /no key LOGLEVEL/,
    fix: /Read key LOG_LEVEL/,
    pod: variable({ configMapKeyRef: { name: 'settings', key: 'LOGLEVEL' } }),
    objects: [settings],
  },
  'secret-missing': { code: 'secret-missing', says: /tls/, pod: mounting({ secret: { secretName: 'tls' } }) },
  'init-secret-missing': {
    code: 'secret-missing',
    says: /tls/,
    pod: init({ envFrom: [{ secretRef: { name: 'tls' } }] }),
  },
  'secret-key': {
    code: 'config-key-missing',
    says: /no key pass\b/,
    pod: variable({ secretKeyRef: { name: 'database', key: 'pass' } }),
    objects: [database],
  },
};

const mounts: Record<string, Situation> = {
  'host-directory': { code: 'host-path-missing', says: /\/var\/absent/, pod: hostPath('/var/absent', 'Directory') },
  'host-wrong-type': { code: 'host-path-missing', says: /type/, pod: hostPath('/var/log', 'File') },
  'host-socket': { code: 'host-path-missing', says: /socket/, pod: hostPath('/run/agent.sock', 'Socket') },
  'host-no-parent': {
    code: 'host-path-missing',
    says: /\/var\/none does/,
    pod: hostPath('/var/none/f', 'FileOrCreate'),
  },
  'host-not-directory': { code: 'host-path-missing', says: /exists/, pod: hostPath('/etc/hosts', 'DirectoryOrCreate') },
  'host-read-only': {
    code: 'host-path-missing',
    says: /cannot create/,
    pod: hostPath('/usr/new', 'DirectoryOrCreate'),
  },
  'host-untyped-read-only': { code: 'host-path-missing', says: /cannot create/, pod: hostPath('/usr/new', '') },
  'host-over-file': {
    code: 'crash-looping',
    says: /host path/,
    pod: mounting({ hostPath: { path: '/var/app.conf' } }, { mountPath: '/etc/passwd' }),
  },
  'subpath-misspelt': {
    code: 'crash-looping',
    says: /app\.cnf/,
    fix: /app\.conf/,
    pod: mounting({ configMap: { name: 'settings' } }, { mountPath: '/etc/passwd', subPath: 'app.cnf' }),
    objects: [settings],
  },
  'subpath-forgotten': {
    code: 'crash-looping',
    says: /subPath/,
    pod: mounting({ configMap: { name: 'settings' } }, { mountPath: '/etc/passwd' }),
    objects: [settings],
  },
  'subpath-over-directory': {
    code: 'crash-looping',
    says: /directory/,
    fix: /\/etc\/app\.conf/,
    pod: mounting({ configMap: { name: 'settings' } }, { mountPath: '/etc', subPath: 'app.conf' }),
    objects: [settings],
  },
  'subpath-variable-unset': {
    code: 'container-not-created',
    says: /POD_NAME/,
    pod: mounting({ emptyDir: {} }, { subPathExpr: '$(POD_NAME)' }),
  },
  'mount-in-read-only': {
    code: 'crash-looping',
    says: /inside the read-only volume outer/,
    pod: {
      volumes: [
        { name: 'outer', hostPath: { path: '/var/log' } },
        { name: 'inner', emptyDir: {} },
      ],
      container: {
        volumeMounts: [
          { name: 'outer', mountPath: '/data', readOnly: true },
          { name: 'inner', mountPath: '/data/cache' },
        ],
      },
    },
  },
  'mount-hides-command': {
    code: 'crash-looping',
    says: /hides/,
    pod: {
      volumes: [{ name: 'data', emptyDir: {} }],
      container: { command: ['/bin/sleep', '1000'], volumeMounts: [{ name: 'data', mountPath: '/bin' }] },
    },
  },
  'file-name-too-long': {
    code: 'volume-mount-failed',
    says: /too long/,
    pod: mounting({ configMap: { name: 'settings', items: [{ key: 'app.conf', path: 'a'.repeat(300) }] } }),
    objects: [settings],
  },
  'nfs-no-client': {
    code: 'volume-mount-failed',
    says: /NFS|mount/,
    pod: mounting({ nfs: { server: 'localhost', path: '/' } }),
  },
  'csi-absent': {
    code: 'csi-plugin-missing',
    says: /s3\.csi\.test/,
    pod: mounting({ csi: { driver: 's3.csi.test' } }),
  },
};

const containers: Record<string, Situation> = {
  'command-missing': {
    code: 'crash-looping',
    says: /\/app\/server/,
    pod: container({ command: ['/app/server'] }),
  },
  'command-unsplit': { code: 'crash-looping', says: /one word/, pod: container({ command: ['sleep 1000'] }) },
  'command-not-executable': {
    code: 'crash-looping',
    says: /not executable/,
    fix: /defaultMode/,
    pod: {
      volumes: [{ name: 'data', configMap: { name: 'settings' } }],
      container: { command: ['/data/app.conf'], volumeMounts: [{ name: 'data', mountPath: '/data' }] },
    },
    objects: [settings],
  },
  'args-as-command': { code: 'crash-looping', says: /args/, pod: container({ args: ['--verbose'] }) },
  'init-command-missing': {
    code: 'init-container-failing',
    says: /init container setup/i,
    pod: init({ command: ['migrate'] }),
  },
  'no-command': { code: 'container-not-created', says: /no command/, pod: image('no-command:1') },
  'working-directory': {
    code: 'crash-looping',
    says: /workingDir/,
    pod: container({ workingDir: '/etc/passwd' }),
  },
  'variable-too-long': {
    code: 'crash-looping',
    says: /BLOB/,
    pod: container({ env: [{ name: 'BLOB', value: 'x'.repeat(140_000) }] }),
  },
  'variable-binary': {
    code: 'crash-looping',
    says: /binary/,
    pod: container({ envFrom: [{ secretRef: { name: 'store' } }] }),
    objects: [named('Secret', 'store', { data: { KEYSTORE: btoa('a\0b') } })],
  },
  'variable-not-text': {
    code: 'container-not-created',
    says: /binary/,
    pod: container({ envFrom: [{ secretRef: { name: 'store' } }] }),
    objects: [named('Secret', 'store', { data: { KEYSTORE: btoa('\xfe\xed\xfe\xed') } })],
  },
  'runs-as-root': { code: 'run-as-non-root', says: /runs as root/, pod: { securityContext: { runAsNonRoot: true } } },
  'user-by-name': {
    code: 'run-as-non-root',
    says: /nobody/,
    fix: /65534/,
    pod: image('named-user:1', { securityContext: { runAsNonRoot: true } }),
  },
  'user-unknown': { code: 'container-not-created', says: /user/, pod: image('unknown-user:1') },
  'seccomp-missing': {
    code: 'container-not-created',
    says: /seccomp profile audit\.json/,
    pod: container({ securityContext: { seccompProfile: { type: 'Localhost', localhostProfile: 'audit.json' } } }),
  },
  crashing: { code: 'crash-looping', says: /exit code 3/, pod: container(shell('exit 3')) },
  'ends-at-once': { code: 'crash-looping', says: /exit code 0/, pod: container(shell('true')) },
  'init-failing': { code: 'init-container-failing', says: /Init container setup/, pod: init(shell('exit 1')) },
  'init-running': { code: 'init-container-running', says: /setup/, isPatient: true, pod: init({}) },
  'sidecar-crashing': {
    code: 'init-container-failing',
    says: /Sidecar proxy/,
    pod: sidecar({ ...shell('exit 1'), startupProbe: probe() }),
  },
  'sidecar-unstarted': {
    code: 'sidecar-not-started',
    says: /Sidecar proxy/,
    isPatient: true,
    pod: sidecar({ startupProbe: probe({ failureThreshold: 1000 }) }),
  },
};

const checks: Record<string, Situation> = {
  'hook-hanging': {
    code: 'hook-failing',
    says: /postStart/,
    isPatient: true,
    pod: container(postStart({ exec: shell('sleep 9999') })),
  },
  'hook-failing': {
    code: 'hook-failing',
    says: /postStart/,
    pod: container(postStart({ exec: shell('echo no; exit 7') })),
  },
  'hook-missing': {
    code: 'hook-failing',
    says: /postStart/,
    pod: container(postStart({ exec: { command: ['/warm-up'] } })),
  },
  'hook-http': {
    code: 'hook-failing',
    says: /postStart/,
    pod: container(postStart({ httpGet: { port: 8080, path: '/warm' } })),
  },
  'sidecar-hook-hanging': {
    code: 'hook-failing',
    says: /sidecar proxy/i,
    isPatient: true,
    pod: sidecar(postStart({ exec: shell('sleep 9999') })),
  },
  'sidecar-hook-failing': {
    code: 'hook-failing',
    says: /sidecar proxy/i,
    pod: sidecar(postStart({ exec: shell('exit 7') })),
  },
  'liveness-exits-0': { code: 'probe-failing', says: /liveness probe/, pod: container({ livenessProbe: probe() }) },
  'liveness-exec': {
    code: 'probe-failing',
    says: /liveness probe/,
    pod: container({ livenessProbe: { exec: shell('exit 1'), periodSeconds: 2 } }),
  },
  'startup-probe': { code: 'probe-failing', says: /startup probe/, pod: container({ startupProbe: probe() }) },
  'sidecar-killed': { code: 'probe-failing', says: /sidecar proxy/i, pod: sidecar({ startupProbe: probe() }) },
  'readiness-404': {
    code: 'probe-failing',
    says: /readiness probe/,
    isPatient: true,
    pod: container({ ...shell('httpd -f -p 8080'), readinessProbe: probe() }),
  },
  'readiness-command-missing': {
    code: 'probe-failing',
    says: /curl/,
    pod: container({ readinessProbe: { exec: { command: ['curl', 'localhost'] }, periodSeconds: 2 } }),
  },
  'readiness-port-unnamed': {
    code: 'probe-failing',
    says: /port named web/,
    pod: container({
      readinessProbe: probe({ httpGet: { port: 'web' } }),
      ports: [{ name: 'http', containerPort: 8080 }],
    }),
  },
  'readiness-gate': {
    code: 'readiness-gate-unmet',
    says: /lb/,
    pod: { readinessGates: [{ conditionType: 'example.test/lb' }] },
  },
};

const sandboxes: Record<string, Situation> = {
  'handler-missing': {
    code: 'runtime-handler-missing',
    says: /runsc/,
    pod: { runtimeClassName: 'gvisor' },
    objects: [named('RuntimeClass', 'gvisor', { handler: 'runsc' }, 'node.k8s.io/v1')],
  },
  'host-name-too-long': {
    code: 'sandbox-failed',
    says: /64/,
    pod: { setHostnameAsFQDN: true, subdomain: 'a-rather-long-name-for-a-service' },
  },
  'sysctl-invalid': {
    code: 'sandbox-failed',
    says: /sysctl/,
    pod: { securityContext: { sysctls: [{ name: 'net.ipv4.ip_local_port_range', value: 'wide' }] } },
  },
  'addresses-used-up': {
    code: 'pod-addresses-exhausted',
    says: /IP addresses/,
    pod: { replicas: 2 },
    node: 'one-address',
  },
  'no-network': {
    code: 'network-plugin-missing',
    says: /network plugin/,
    isPatient: true,
    pod: everywhere,
    node: 'no-network',
  },
  'kubelet-off': {
    code: 'kubelet-silent',
    says: /switched-off is NotReady/,
    pod: { nodeName: 'switched-off' },
    node: 'switched-off',
  },
};

const endings: Record<string, Situation> = {
  rejected: {
    code: 'pod-rejected',
    says: /rejects each new pod \(OutOfmemory\)/,
    pod: { nodeName: 'main', requests: { memory: '9Ti' } },
    controller: job,
  },
  'sysctl-forbidden': {
    code: 'pod-rejected',
    says: /somaxconn/,
    pod: { securityContext: { sysctls: [{ name: 'net.core.somaxconn', value: '1024' }] } },
    controller: job,
  },
};

export const SITUATIONS = { ...endings, ...images, ...references, ...mounts, ...containers, ...checks, ...sandboxes };
