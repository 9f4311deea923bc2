import { interner, NONE } from './intern.js';
import type { PodSpec, PodVolume } from './raw.js';

export const DEFAULT_SCHEDULER = 'default-scheduler';

/** What decides where a pod can go, besides its footprint. Its claims are unnamed here, so that replicas share one. */
export type PlacementRules = Pick<
  PodSpec,
  'nodeSelector' | 'affinity' | 'tolerations' | 'topologySpreadConstraints' | 'preemptionPolicy' | 'volumes'
>;

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const share = interner<PlacementRules>(JSON.stringify);

function requiredOf<Rule>(rules: { [REQUIRED]?: Rule } | undefined) {
  return rules?.[REQUIRED] && { [REQUIRED]: rules[REQUIRED] };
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
export function placementRulesOf(spec: PodSpec): PlacementRules | undefined {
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
  });
}
