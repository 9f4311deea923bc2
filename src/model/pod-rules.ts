import { interner, NONE } from './intern.js';
import type { Container, PodSpec, PodVolume } from './raw.js';

export const DEFAULT_SCHEDULER = 'default-scheduler';

type Placement = 'nodeSelector' | 'affinity' | 'tolerations' | 'topologySpreadConstraints' | 'preemptionPolicy';
type Size = 'containers' | 'initContainers' | 'resources' | 'overhead';
type QuotaScope = 'priorityClassName' | 'activeDeadlineSeconds';

/** What the scheduler, quotas and LimitRanges judge a pod by. Claims and containers are unnamed here, so that pods share one. */
export type PodRules = Pick<PodSpec, Placement | Size | QuotaScope | 'volumes'>;

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const share = interner<PodRules>(JSON.stringify);

function requiredOf<Rule>(rules: { [REQUIRED]?: Rule } | undefined) {
  return rules?.[REQUIRED] && { [REQUIRED]: rules[REQUIRED] };
}

const sizeOf = ({ resources }: Pick<Container, 'resources'>) =>
  resources && { requests: resources.requests, limits: resources.limits };

function unnamed(container: Container): Container {
  return { name: '', resources: sizeOf(container), restartPolicy: container.restartPolicy };
}

/** Those that tie a pod to a node, or hold data there. */
function volumesOf(spec: PodSpec): PodVolume[] {
  const volumes: PodVolume[] = [];
  for (const { name, persistentVolumeClaim, emptyDir, hostPath } of spec.volumes ?? NONE) {
    if (persistentVolumeClaim) volumes.push({ name, persistentVolumeClaim: { claimName: '' } });
    else if (emptyDir) volumes.push({ name, emptyDir: {} });
    else if (hostPath) volumes.push({ name, hostPath: { path: '' } });
  }
  return volumes;
}

/**
 * Undefined for a pod that needs more than these to be placed: devices, a claim of its own or another scheduler. Also for
 * one that names its node in its affinity, as a DaemonSet's does, since no other pod would share its rules.
 */
export function podRulesOf(spec: PodSpec): PodRules | undefined {
  const { affinity, schedulerName = DEFAULT_SCHEDULER } = spec;
  if (schedulerName !== DEFAULT_SCHEDULER || spec.resourceClaims?.length) return undefined;
  if (spec.volumes?.some(({ ephemeral }) => ephemeral)) return undefined;
  if (affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.some(({ matchFields }) => matchFields)) return undefined;
  return share({
    nodeSelector: spec.nodeSelector,
    affinity: affinity && {
      nodeAffinity: requiredOf(affinity.nodeAffinity),
      podAffinity: requiredOf(affinity.podAffinity),
      podAntiAffinity: requiredOf(affinity.podAntiAffinity),
    },
    tolerations: spec.tolerations?.map(({ key, operator, value, effect }) => ({ key, operator, value, effect })),
    topologySpreadConstraints: spec.topologySpreadConstraints,
    preemptionPolicy: spec.preemptionPolicy,
    volumes: volumesOf(spec),
    containers: spec.containers.map(unnamed),
    initContainers: spec.initContainers?.map(unnamed),
    resources: sizeOf(spec),
    overhead: spec.overhead,
    priorityClassName: spec.priorityClassName,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
  });
}
