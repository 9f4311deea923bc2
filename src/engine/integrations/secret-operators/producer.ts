import { found } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { CauseContext } from '../../pipeline/context.js';

interface Producer extends RawObject {
  spec?: { secretName?: string; target?: { name?: string } };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

const PRODUCERS = [
  { apiVersion: 'external-secrets.io/*', kind: 'ExternalSecret' },
  { apiVersion: 'cert-manager.io/*', kind: 'Certificate' },
  { apiVersion: 'bitnami.com/*', kind: 'SealedSecret' },
];

/** The custom resource that is meant to write a Secret, with its own account of why it has not. */
export async function producerOf(
  { lookup, namespace }: CauseContext,
  secret: string,
): Promise<{ producer: RawObject; problem: string | undefined } | undefined> {
  const lists = await Promise.all(PRODUCERS.map((type) => lookup.list<Producer>({ ...type, namespace })));
  const producer = lists
    .flatMap((read) => found(read) ?? [])
    .find(({ metadata, spec }) => (spec?.secretName ?? spec?.target?.name ?? metadata.name) === secret);
  const problem = producer?.status?.conditions?.find(({ status }) => status === 'False')?.message;
  return producer && { producer, problem };
}
