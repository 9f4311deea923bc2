import { type AccessQuery, found } from '../../../model/lookup.js';
import { kinded, list, named, plain, say, type Text } from '../../../model/text.js';
import { isBefore, releaseOf } from '../../facts/addons/add-on.js';
import { flagValue } from '../../facts/addons/flags.js';
import type { AddOnFault } from '../../facts/addons/health.js';
import type { Scheduler } from '../../facts/addons/schedulers.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import { leaseRefOf } from './lease.js';

type Right = Omit<AccessQuery, 'serviceAccount'>;

const toList = (group: string, ...resources: string[]) =>
  resources.map((resource): Right => ({ verb: 'list', group, resource }));

/** kube-scheduler starts only once every one of its caches is filled, so one refused list stops it altogether. */
function cachesOf({ stock, container }: Scheduler, clusterMinor: number): Right[] {
  if (!stock) return toList('', 'pods', 'nodes');
  const release = releaseOf(container.image);
  const since = (minor: number) => clusterMinor >= minor && release !== undefined && !isBefore(release, `1.${minor}`);
  return [
    ...toList('', 'pods', 'nodes', 'namespaces', 'services', 'replicationcontrollers'),
    ...toList('', 'persistentvolumes', 'persistentvolumeclaims'),
    ...toList('apps', 'replicasets', 'statefulsets'),
    ...toList('policy', 'poddisruptionbudgets'),
    ...toList('storage.k8s.io', 'storageclasses', 'csinodes', 'csidrivers', 'csistoragecapacities'),
    ...(since(32) ? toList('storage.k8s.io', 'volumeattachments') : []),
    ...(since(34) ? toList('resource.k8s.io', 'resourceclaims', 'resourceslices', 'deviceclasses') : []),
  ];
}

function electionRights(scheduler: Scheduler): Right[] {
  const lease = scheduler.config && leaseRefOf(scheduler);
  if (!lease) return [];
  const { namespace, name } = lease;
  return ['get', 'update'].map((verb) => ({ verb, group: 'coordination.k8s.io', resource: 'leases', namespace, name }));
}

function describeRight({ verb, group, resource, subresource }: Right): Text {
  return say`${plain(verb)} ${`${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}`}`;
}

/** Asks the API server whether the scheduler's service account may do what a scheduler must. */
export async function lackingRights(context: CauseContext, scheduler: Scheduler): Promise<AddOnFault | undefined> {
  const { lookup, snapshot, namespace } = context;
  const { container, config, template, opaque, workload } = scheduler;
  if (!workload || opaque || config?.clientConnection.kubeconfig || flagValue(container, 'kubeconfig'))
    return undefined;
  const serviceAccount = { namespace: workload.namespace, name: template.spec.serviceAccountName || 'default' };
  const refused = async (rights: Right[]) => {
    const answers = await Promise.all(rights.map((right) => lookup.allows({ ...right, serviceAccount })));
    return rights.filter((_, index) => answers[index] && found(answers[index]) === false);
  };
  const bind: Right = { verb: 'create', group: '', resource: 'pods', subresource: 'binding', namespace };
  const oldBind: Right = { verb: 'create', group: '', resource: 'bindings', namespace };
  const waysToBind = scheduler.stock ? [bind] : [bind, oldBind];
  const [caches, election, binding, reporting] = await Promise.all([
    refused(cachesOf(scheduler, snapshot.version.minor)),
    refused(electionRights(scheduler)),
    refused(waysToBind),
    refused([{ verb: 'create', group: 'events.k8s.io', resource: 'events', namespace }]),
  ]);
  const essential = [...caches, ...election, ...(binding.length === waysToBind.length ? [bind] : [])];
  if (essential.length === 0) return undefined;

  const account = { apiVersion: 'v1', kind: 'ServiceAccount', ...serviceAccount };
  const rights = essential.map(describeRight);
  let effect = say`It cannot bind a pod to the node that it chose.`;
  if (election.length > 0) effect = say`It cannot become leader, and only the leader schedules.`;
  if (caches.length > 0) effect = say`It waits for ever for its caches to fill, and schedules nothing until they do.`;
  const roles =
    election.length === essential.length
      ? say``
      : say`; the ClusterRoles ${'system:kube-scheduler'} and ${'system:volume-scheduler'} hold what a scheduler reads`;
  return {
    state: say`lacks the RBAC permission to ${list(rights, 2)}`,
    chain: [
      effect,
      ...(reporting.length > 0 ? [say`It may not create events either, so it leaves no trace on the pod.`] : []),
      say`RBAC does not allow its ${kinded(account)} to ${list(rights, 5, 'or')}.`,
    ],
    proposals: [
      advise(say`Allow ${named(account)} to ${list([...essential, ...reporting].map(describeRight), 3)}${roles}`),
    ],
    root: account,
  };
}
