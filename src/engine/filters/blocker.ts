import type { Requirement } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import type { HostPort, Pod } from '../../model/pod.js';
import type { PodSpec, Taint } from '../../model/raw.js';
import type { Demand, DeviceTaint, SelectorFailure } from './devices.js';

/** Why one plugin rejects one node. Nodes that are rejected for the same reason may share the object. */
export type Blocker =
  | { plugin: 'NodeUnschedulable'; reason: 'cordoned' }
  | { plugin: 'NodeName'; reason: 'other-node'; wanted: string }
  | { plugin: 'TaintToleration'; reason: 'untolerated'; taints: readonly Taint[] }
  | { plugin: 'NodeAffinity'; reason: 'not-selected'; unmet: readonly Requirement[] }
  | { plugin: 'NodePorts'; reason: 'port-taken'; port: HostPort; holder: Pod }
  /** One per resource; the pod count is the resource `pods`. */
  | {
      plugin: 'NodeResourcesFit';
      reason: 'insufficient';
      resource: string;
      needed: bigint;
      requested: bigint;
      allocatable: bigint;
    }
  | { plugin: 'VolumeRestrictions'; reason: 'disk-in-use'; volume: string; holder: Pod }
  | { plugin: 'VolumeRestrictions'; reason: 'single-pod-claim-in-use'; claim: string; holder: Pod }
  | {
      plugin: 'NodeVolumeLimits';
      reason: 'limit-reached';
      driver: string;
      attached: number;
      needed: number;
      limit: number;
    }
  /** The CSIDriver has `preventPodSchedulingIfMissing`. */
  | { plugin: 'NodeVolumeLimits'; reason: 'driver-missing'; driver: string }
  /** The claim stops the plugin before it looks at any node. */
  | {
      plugin: 'VolumeRestrictions' | 'NodeVolumeLimits' | 'VolumeBinding' | 'VolumeZone';
      reason:
        | 'claim-missing'
        | 'claim-deleting'
        | 'claim-not-owned'
        | 'claim-unbound'
        | 'class-missing'
        | 'volume-missing';
      claim: string;
    }
  | {
      plugin: 'VolumeBinding' | 'VolumeZone';
      reason: 'volume-elsewhere';
      claim: string;
      volume: string;
      unmet: readonly Requirement[];
    }
  | { plugin: 'VolumeBinding'; reason: 'claim-selected-other-node'; claim: string; selected: string }
  | { plugin: 'VolumeBinding'; reason: 'no-volume' | 'topology-not-allowed' | 'no-capacity'; claim: string }
  /** `constraint` and `term` are positions in the pod's own lists. */
  | { plugin: 'PodTopologySpread'; reason: 'missing-label'; constraint: number; topologyKey: string }
  | {
      plugin: 'PodTopologySpread';
      reason: 'skew';
      constraint: number;
      topologyKey: string;
      domain: string;
      /** Matching pods in every domain that counts. */
      counts: ReadonlyMap<string, number>;
      minimum: number;
      maxSkew: number;
    }
  | { plugin: 'InterPodAffinity'; reason: 'affinity'; term: number; topologyKey: string; missingLabel: boolean }
  | { plugin: 'InterPodAffinity'; reason: 'anti-affinity'; term: number; topologyKey: string; holder: Pod }
  | { plugin: 'InterPodAffinity'; reason: 'existing-anti-affinity'; topologyKey: string; holder: Pod }
  | DeviceBlocker
  | { plugin: 'NodeDeclaredFeatures'; reason: 'feature-missing'; feature: NodeFeature };

export interface DeviceBlocker {
  plugin: 'DynamicResources';
  reason:
    | 'claim-missing'
    | 'claim-deleting'
    | 'claim-not-owned'
    | 'template-missing'
    | 'class-missing'
    | 'drivers-conflict'
    | 'no-driver'
    | 'no-match'
    | 'selector-fails'
    | 'devices-tainted'
    | 'devices-taken'
    | 'allocated-elsewhere';
  /** The claim, template or class concerned. */
  name: string;
  /** Where the node's own devices are the reason: the request that they cannot meet. */
  demand?: Demand;
  /** With `devices-taken`: the node's devices that match the request. */
  devices?: { needed: number; free: number; total: number };
  taint?: DeviceTaint;
  failure?: SelectorFailure;
}

export type Plugin = Blocker['plugin'];

export interface Verdict {
  readonly node: Node;
  /** Empty when the pod fits. */
  readonly blockers: readonly Blocker[];
}

/** A kubelet feature that the scheduler infers from a pod's spec. Its name is that of its feature gate. */
export interface NodeFeature {
  readonly name: string;
  /** The part of the spec that needs it. */
  readonly field: string;
  /** The first release whose kubelet has it on by default; none while it is alpha. */
  readonly defaultSince?: number;
  isUsedBy(spec: PodSpec): boolean;
}
