import { NONE } from '../../model/intern.js';
import { containersOf } from '../../model/raw.js';
import { memoize } from '../../util/memo.js';
import type { Blocker, NodeFeature } from './blocker.js';
import type { Filter } from './filter.js';

const DECLARED_FEATURES_SINCE = 36;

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
