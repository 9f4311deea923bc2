import { containersOf, type RawPod } from '../../model/raw.js';

export const ENFORCED_LEVEL_LABEL = 'pod-security.kubernetes.io/enforce';

const BASELINE_CAPABILITIES =
  /^(AUDIT_WRITE|CHOWN|DAC_OVERRIDE|FOWNER|FSETID|KILL|MKNOD|NET_BIND_SERVICE|SETFCAP|SETGID|SETPCAP|SETUID|SYS_CHROOT)$/;
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_\w+|fin_timeout|[rw]mem)))$/;
const RESTRICTED_VOLUMES =
  /^(name|configMap|csi|downwardAPI|emptyDir|ephemeral|image|persistentVolumeClaim|projected|secret)$/;

/** The checks of a Pod Security level that the pod fails, by the API server's names for them. */
export function podSecurityBreaches({ spec }: RawPod, level: string | undefined): string[] {
  if (level !== 'baseline' && level !== 'restricted') return [];
  const { securityContext: ofPod = {}, volumes = [] } = spec;
  const containers = containersOf(spec);
  const own = containers.map(({ securityContext }) => securityContext ?? {});
  const all = [ofPod, ...own];
  const added = own.flatMap(({ capabilities }) => capabilities?.add ?? []);
  const baseline = {
    'host namespaces': spec.hostNetwork || spec.hostPID || spec.hostIPC,
    privileged: own.some(({ privileged }) => privileged),
    'non-default capabilities': added.some((name) => !BASELINE_CAPABILITIES.test(name)),
    'hostPath volumes': volumes.some(({ hostPath }) => hostPath),
    hostPort: containers.some(({ ports }) => ports?.some(({ hostPort }) => hostPort)),
    'forbidden AppArmor profile': all.some(({ appArmorProfile }) => appArmorProfile?.type === 'Unconfined'),
    seLinuxOptions: all.some(({ seLinuxOptions: { user, role, type } = {} }) => {
      return user || role || (type && !/^container_((init|kvm|engine)_)?t$/.test(type));
    }),
    procMount: spec.hostUsers !== false && own.some(({ procMount }) => procMount === 'Unmasked'),
    seccompProfile: all.some(({ seccompProfile }) => seccompProfile?.type === 'Unconfined'),
    'forbidden sysctls': ofPod.sysctls?.some(({ name }) => !SAFE_SYSCTLS.test(name)),
    hostProcess: all.some(({ windowsOptions }) => windowsOptions?.hostProcess),
  };
  const onLinux = {
    'allowPrivilegeEscalation != false': own.some(({ allowPrivilegeEscalation }) => allowPrivilegeEscalation !== false),
    'unrestricted capabilities':
      own.some(({ capabilities }) => !capabilities?.drop?.includes('ALL')) ||
      added.some((name) => name !== 'NET_BIND_SERVICE'),
    seccompProfile: baseline.seccompProfile || own.some((each) => !(each.seccompProfile ?? ofPod.seccompProfile)),
  };
  const restricted = {
    ...(spec.os?.name === 'windows' ? {} : onLinux),
    'restricted volume types': volumes.flatMap(Object.keys).some((source) => !RESTRICTED_VOLUMES.test(source)),
    'runAsNonRoot != true':
      ofPod.runAsNonRoot === false || own.some((each) => !(each.runAsNonRoot ?? ofPod.runAsNonRoot)),
    'runAsUser=0': all.some(({ runAsUser }) => runAsUser === 0),
  };
  const checks = level === 'baseline' ? baseline : { ...baseline, ...restricted };
  return Object.entries(checks).flatMap(([name, fails]) => (fails ? [name] : []));
}
