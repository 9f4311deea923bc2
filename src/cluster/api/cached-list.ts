import type { RawObject } from '../../model/raw.js';
import { pathOf, type Resource } from './discovery.js';
import { ApiError } from './error.js';
import { type ListOptions, listEach } from './streams.js';
import type { Transport } from './transport.js';

interface FirstPage {
  readonly metadata?: { resourceVersion?: string; continue?: string; remainingItemCount?: number };
  readonly items?: readonly unknown[] | null;
}

interface KindOptions extends Pick<ListOptions, 'namespace' | 'slim' | 'unpaged'> {
  /** Called as the list itself is asked for. */
  readonly onListing?: (() => void) | undefined;
}

/** What storage holds now, from a page of one item. */
async function census(transport: Transport, resource: Resource, namespace: string | undefined) {
  const page = await transport.json<FirstPage | null>({ path: pathOf(resource, namespace), query: { limit: 1 } });
  const { resourceVersion, continue: more, remainingItemCount = more ? Number.NaN : 0 } = page?.metadata ?? {};
  return { revision: Number(resourceVersion), size: (page?.items?.length ?? 0) + remainingItemCount };
}

/**
 * Lists a whole kind for a snapshot, and returns the resource version to watch from.
 *
 * Unpaged pods come from the server's watch cache: where etcd cannot vouch for that cache, a consistent list would be
 * read from etcd and held in memory whole. A cache may lag, so its list counts only if it is as new as storage was just
 * before, or, since a quiet kind's version stands still, as long. Otherwise this fails with status 410.
 */
export async function listKind(
  transport: Transport,
  resource: Resource,
  { onListing, ...options }: KindOptions,
  each: (object: RawObject) => void,
): Promise<string> {
  const stored = options.unpaged && resource.kind === 'Pod' && (await census(transport, resource, options.namespace));
  onListing?.();
  if (!stored) return listEach(transport, resource, options, each);
  let size = 0;
  const listedAt = await listEach(transport, resource, { ...options, query: { resourceVersion: '0' } }, (object) => {
    size++;
    each(object);
  });
  if (Number(listedAt) >= stored.revision || size === stored.size) return listedAt;
  throw new ApiError(`${transport.label} listed the pods from a cache that lags.`, 410, 'Lagging');
}
