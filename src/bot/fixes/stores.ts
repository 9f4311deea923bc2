import type { Services } from '../core/services.js';
import { Journal } from './journal.js';
import { Offers } from './offers.js';
import { Signer } from './signer.js';

export function storesOf({ env, records }: Pick<Services, 'env' | 'records'>) {
  const secret = env.WHY_PENDING_SIGNING_KEY ?? env.SLACK_BOT_TOKEN;
  if (!secret) throw new Error('Fixes cannot be signed without SLACK_BOT_TOKEN or WHY_PENDING_SIGNING_KEY.');
  const signer = new Signer(secret);
  return { signer, offers: new Offers(records, signer), journal: new Journal(records, signer) };
}
