import { recheckButton } from '../../slack/controls.js';
import type { Services } from '../core/services.js';
import { audit } from './audit.js';
import { refusalMessage } from './messages/refusal.js';
import type { FixRequest } from './request.js';
import { whisper } from './tell.js';

/** Ends a request that changed nothing: it is audited, and the person is told why and offered a fresh diagnosis. */
export async function turnDown(services: Services, request: FixRequest, outcome: 'refused' | 'failed', reason: string) {
  const { action, person, place, offer } = request;
  const recheck = recheckButton({ cluster: offer.cluster, target: offer.subject });
  try {
    await audit(services, request, outcome, reason);
  } finally {
    await whisper(services, person.id, place, refusalMessage(action, { reason }, recheck));
  }
}
