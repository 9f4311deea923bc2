import { NONE } from '../../model/intern.js';
import { containersOf, type PodSpec } from '../../model/raw.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import type { Filter } from './filter.js';

const DECLARED_FEATURES_SINCE = 36;

/** A kubelet feature that the scheduler infers from a pod's spec. Its name is that of its feature gate. */
export interface NodeFeature {
  readonly name: string;
  /** The part of the spec that needs it. */
  readonly field: string;
  /** The first release whose kubelet has it on by default; none while it is alpha. */
  readonly defaultSince?: number;
  isUsedBy(spec: PodSpec): boolean;
}

const FEATURES: readonly NodeFeature[] = [
  {
    name: 'RestartAllContainersOnContainerExits',
    field: 'restartPolicyRules: RestartAllContainers',
    defaultSince: 36,
    isUsedBy: (spec) =>
      containersOf(spec).some(({ restartPolicyRules }) =>
        restartPolicyRules?.some(({ action }) => action === 'RestartAllContainers'),
      ),
  },
  {
    name: 'UserNamespacesHostNetworkSupport',
    field: 'hostUsers: false, hostNetwork: true',
    isUsedBy: (spec) => spec.hostNetwork === true && spec.hostUsers === false,
  },
  {
    name: 'VolumeBindMountOptions',
    field: 'bindMountOptions',
    isUsedBy: (spec) =>
      containersOf(spec).some(({ volumeMounts }) =>
        volumeMounts?.some((mount) => (mount as { bindMountOptions?: string[] }).bindMountOptions?.length),
      ),
  },
];

export const nodeDeclaredFeatures: Filter = ({ pod, snapshot }) => {
  const needed = FEATURES.filter((feature) => feature.isUsedBy(pod.spec));
  if (needed.length === 0) return undefined;
  // Before it is on by default, nodes declare features only where it has been switched on.
  const isOn =
    snapshot.version.minor >= DECLARED_FEATURES_SINCE ||
    snapshot.nodes.some((node) => node.declaredFeatures.length > 0);
  const blockersFor = memoize((declared: readonly string[]): readonly Blocker[] =>
    needed
      .filter(({ name }) => !declared.includes(name))
      .map((feature) => ({ plugin: 'NodeDeclaredFeatures', reason: 'feature-missing', feature })),
  );
  return (node) => (isOn ? blockersFor(node.declaredFeatures) : NONE);
};
