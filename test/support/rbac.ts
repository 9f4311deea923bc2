import { PERMISSIONS } from '../../src/cluster/permissions.js';
import type { KubeObject } from './admin-client.js';
import type { ControlPlane } from './control-plane.js';

const apiVersion = 'rbac.authorization.k8s.io/v1';

/** What the chart's operator role allows, with node changes switched on. */
export const OPERATOR_RULES = [
  { apiGroups: ['apps'], resources: ['deployments', 'replicasets', 'statefulsets', 'daemonsets'], verbs: ['patch'] },
  { apiGroups: ['batch'], resources: ['cronjobs'], verbs: ['patch'] },
  { apiGroups: [''], resources: ['pods', 'persistentvolumeclaims'], verbs: ['patch', 'delete'] },
  { apiGroups: [''], resources: ['events', 'persistentvolumeclaims'], verbs: ['create'] },
  { apiGroups: [''], resources: ['nodes'], verbs: ['patch'] },
];

export const READ_RULES = PERMISSIONS.filter(({ need }) => need !== 'opt-in').map(({ group, resources, verbs }) => ({
  apiGroups: [group],
  resources,
  verbs,
}));

export const impersonationRules = (group: string) => [
  { apiGroups: [''], resources: ['users'], verbs: ['impersonate'], resourceNames: ['why-pending:operator'] },
  { apiGroups: [''], resources: ['groups'], verbs: ['impersonate'], resourceNames: [group] },
  { apiGroups: ['authentication.k8s.io'], resources: ['userextras/slack-user'], verbs: ['impersonate'] },
];

/** Gives a group these rules everywhere. Rights without helm, for where the chart is not what is tested. */
export function grantGroup(plane: ControlPlane, name: string, rules: KubeObject[]) {
  return grant(plane, { kind: 'Group', name }, rules);
}

/** A kubeconfig for a new ServiceAccount that has these rules everywhere. */
export async function kubeconfigWith(plane: ControlPlane, name: string, rules: KubeObject[]): Promise<string> {
  const namespace = 'why-pending';
  await grant(plane, { kind: 'ServiceAccount', namespace, name }, rules);
  return plane.kubeconfigFor({ token: await plane.serviceAccountToken(namespace, name) });
}

function grant(plane: ControlPlane, subject: KubeObject, rules: KubeObject[]) {
  const metadata = { name: `test:${subject.name}` };
  return plane.admin.apply(
    { apiVersion, kind: 'ClusterRole', metadata, rules },
    {
      apiVersion,
      kind: 'ClusterRoleBinding',
      metadata,
      roleRef: { kind: 'ClusterRole', ...metadata },
      subjects: [subject],
    },
  );
}
