import type { V1Service, V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import { selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { Stored } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { type RawWorkload, templateOf, type Workload } from '../../../model/workload.js';
import type { Investigation } from '../../investigation.js';

const MAX_WORKLOADS_READ = 12;

export interface Webhook {
  readonly configuration: ObjectRef | undefined;
  readonly service: (ObjectRef & { namespace: string }) | undefined;
}

/** The Service comes from the configuration, or else from the address in the API server's error. */
export async function findWebhook({ lookup }: Investigation, name: string, message: string): Promise<Webhook> {
  const lists = await Promise.all(
    ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map((kind) =>
      lookup.list<Stored<V1ValidatingWebhookConfiguration>>({ apiVersion: 'admissionregistration.k8s.io/v1', kind }),
    ),
  );
  const [, host, namespace] = /https:\/\/([\w-]+)\.([\w-]+)\.svc/.exec(message) ?? [];
  const entries = lists
    .flatMap((read) => found(read) ?? [])
    .flatMap((configuration) =>
      (configuration.webhooks ?? [])
        .filter((webhook) => webhook.name === name)
        .map(({ clientConfig }) => ({ configuration: refOf(configuration), service: clientConfig.service })),
    );
  const entry = entries.find(({ service }) => service?.name === host) ?? entries[0];
  const service = host && namespace ? { name: host, namespace } : entry?.service;
  return {
    configuration: entry?.configuration,
    service: service && { apiVersion: 'v1', kind: 'Service', namespace: service.namespace, name: service.name },
  };
}

/** The workloads whose pods a Service selects, or would if they had any. */
export async function workloadsBehind(
  { snapshot, lookup }: Investigation,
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
