import type { Claim } from './raw.js';

export const BIND_COMPLETED_ANNOTATION = 'pv.kubernetes.io/bind-completed';

/** Such a claim holds no data, so it is the only kind that a fix may delete. */
export function wasNeverBound({ metadata, status }: Claim): boolean {
  return !metadata.annotations?.[BIND_COMPLETED_ANNOTATION] && (status?.phase ?? 'Pending') === 'Pending';
}
