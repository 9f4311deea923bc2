import type { V1Service } from '@kubernetes/client-node';
import { selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { Container, Stored } from '../../../model/raw.js';
import { say } from '../../../model/text.js';
import { type RawWorkload, templateOf, type Workload } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import { controllerFault } from './health.js';

const MAX_WORKLOADS_READ = 12;
const MAX_SERVICES_FOLLOWED = 3;

/** The workloads whose pods a Service selects, or would if they had any. */
export async function workloadsBehind(
  { snapshot, lookup }: CauseContext,
  service: Stored<V1Service>,
): Promise<Workload[]> {
  const namespace = service.metadata.namespace ?? '';
  const selector = service.spec?.selector && { matchLabels: service.spec.selector };
  const serving = snapshot.podsMatching(namespace, selector).flatMap((pod) => snapshot.workloadOf(pod) ?? []);
  if (serving.length > 0 || !selector) return [...new Set(serving)];
  const idle = snapshot.tables.workloads
    .by('namespace', namespace)
    .filter(({ owner, ready, kind }) => ready === 0 && kind !== 'ReplicaSet' && owner?.kind !== 'CronJob')
    .slice(0, MAX_WORKLOADS_READ);
  const wholes = await Promise.all(idle.map(async (workload) => found(await lookup.get<RawWorkload>(workload))));
  return idle.filter((_, index) => wholes[index] && selects(selector, templateOf(wholes[index])?.metadata?.labels));
}

/** A Service of the namespace that the container's command or environment names, and that no ready pod serves. */
export async function awaitedService(context: CauseContext, { command = [], args = [], env = [] }: Container) {
  const { lookup, namespace, workload } = context;
  const words = new Set([...command, ...args, ...env.map(({ value }) => value)].join(' ').split(/[^a-z0-9-]+/));
  const services = found(await lookup.list<Stored<V1Service>>({ apiVersion: 'v1', kind: 'Service', namespace })) ?? [];
  for (const service of services.filter(({ metadata }) => words.has(metadata.name)).slice(0, MAX_SERVICES_FOLLOWED)) {
    const backends = (await workloadsBehind(context, service)).filter(({ uid }) => uid !== workload?.uid);
    const assumption = say`It assumes that the init container waits for ${service.metadata.name}, and ends once that answers.`;
    const fault = await controllerFault(context, backends, assumption);
    if (fault) return { service, fault };
  }
  return undefined;
}
