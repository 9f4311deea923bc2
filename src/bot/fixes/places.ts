import { defineCollection } from '../../state/collection.js';
import type { Services } from '../core/services.js';
import { Place } from './request.js';
import { Signed } from './signer.js';
import { storesOf } from './stores.js';

/** A modal's submission does not say where the modal was opened, so that is kept for as long as one may stay open. */
const PLACES = defineCollection({ name: 'fix-places', version: 1, schema: Signed, ttlMs: 3_600_000 });

export function keepPlace(services: Services, id: string, place: Place): Promise<void> {
  return services.records.of(PLACES).put(id, storesOf(services).signer.sign(`place/${id}`, place));
}

export async function readPlace(services: Services, id: string): Promise<Place | undefined> {
  const signed = await services.records.of(PLACES).get(id);
  return signed && storesOf(services).signer.verify(`place/${id}`, signed, Place);
}
