import type { V1ValidatingWebhookConfiguration } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import type { Stored } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import type { CauseContext } from '../../pipeline/context.js';

export interface Webhook {
  readonly configuration: ObjectRef | undefined;
  readonly service: (ObjectRef & { namespace: string }) | undefined;
}

/** The Service comes from the configuration, or else from the address in the API server's error. */
export async function findWebhook({ lookup }: CauseContext, name: string, message: string): Promise<Webhook> {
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
