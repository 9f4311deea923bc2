import type { RawObject } from '../../model/raw.js';

/** Far above what etcd stores. A damaged length or an endless item must not be buffered without bound. */
export const MAX_ITEM_BYTES = 16 * 2 ** 20;

export interface ListMetadata {
  readonly resourceVersion?: string;
  readonly continue?: string;
}

/** Hands over a list's items as their bytes arrive, so that a page is never held or parsed whole. */
export interface ListDecoder {
  /** For the next page, where the format tells it before the items. */
  readonly continueToken?: string | undefined;
  /** The items that this chunk completes. They have no apiVersion or kind. Throws on malformed input. */
  push(chunk: Buffer): RawObject[];
  /** Throws if the list was cut short: half a list must never pass for a whole one. */
  end(): ListMetadata;
}
