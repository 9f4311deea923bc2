import { z } from 'zod';
import { covers, isEverything, type Scope } from '../../access/scope.js';
import { defineCollection } from '../../state/collection.js';
import type { Services } from '../core/services.js';
import { describeTarget } from '../core/target.js';
import { readRun } from './journal.js';
import type { StoredOffer } from './stored-offer.js';
import { readOffer } from './stored-offer.js';

/** One attempt to apply or undo a fix, or to open a pull request for it. It is filed under the request's id. */
const AuditRecord = z.object({
  at: z.number(),
  user: z.string(),
  channel: z.string(),
  action: z.enum(['apply', 'undo', 'simulate', 'preview', 'propose']),
  /** `refused` and `failed` changed nothing: the first by decision, the second by a fault. */
  outcome: z.enum(['applied', 'undone', 'proposed', 'half-done', 'refused', 'failed']),
  reason: z.string().optional(),
  /** Absent when the button was no longer on record. */
  fix: z
    .object({ cluster: z.string(), subject: z.string(), title: z.string(), namespaces: z.array(z.string()) })
    .optional(),
  /** On a fix that was applied: what Undo needs. */
  offer: z.string().optional(),
  /** What became of the pods. */
  result: z.string().optional(),
});
export type AuditRecord = z.output<typeof AuditRecord>;

export const AUDIT = defineCollection({ name: 'audit', version: 1, schema: AuditRecord, ttlMs: 90 * 86_400_000 });

const MOST_LISTED = 12;
/** How far back a list looks for attempts that its reader may see. */
export const MOST_SEARCHED = 1000;

export const readAudit = ({ records }: Services, id: string) => records.of(AUDIT).get(id);

interface Attempt {
  readonly id: string;
  readonly action: AuditRecord['action'];
  readonly person: { readonly id: string };
  readonly place: { readonly channel: string };
  readonly offer?: StoredOffer;
}

/** Records, logs and counts an attempt, once however often it is called. The log gets it even if the store is down. */
export async function audit(services: Services, attempt: Attempt, outcome: AuditRecord['outcome'], reason?: string) {
  const { id, action, person, place, offer } = attempt;
  const fix = offer && {
    cluster: offer.cluster,
    subject: describeTarget(offer.subject),
    title: offer.title,
    namespaces: offer.namespaces.filter((namespace) => namespace !== null),
  };
  const record = {
    at: services.clock.now(),
    user: person.id,
    channel: place.channel,
    action,
    outcome,
    reason,
    fix,
    offer: offer?.id,
  };
  let isNew = true;
  try {
    isNew = await services.records.of(AUDIT).create(id, record);
  } finally {
    if (isNew) {
      services.log.info({ audit: { id, ...record } }, `An attempt to ${action} a fix: ${outcome}.`);
      services.metrics.fixes.inc({ cluster: offer?.cluster ?? '', outcome });
    }
  }
}

export async function auditResult({ records, log }: Services, id: string, result: string): Promise<void> {
  await records.of(AUDIT).update(id, (record) => record && { ...record, result });
  log.info({ audit: { id, result } }, 'What became of a fix.');
}

/** The latest attempts that touch only namespaces which the reader may see. */
export async function latestAttempts(
  services: Services,
  scopeOf: (cluster: string) => Scope | Promise<Scope>,
): Promise<AuditRecord[]> {
  const { clusters } = services.config;
  const scopes = new Map(await Promise.all(clusters.map(async ({ name }) => [name, await scopeOf(name)] as const)));
  const isVisible = ({ fix }: AuditRecord) =>
    fix
      ? fix.namespaces.every((namespace) => covers(scopes.get(fix.cluster) ?? [], namespace))
      : [...scopes.values()].every(isEverything);
  const visible: AuditRecord[] = [];
  for await (const record of services.records.of(AUDIT).newest(MOST_SEARCHED)) {
    if (isVisible(record) && visible.push(record) === MOST_LISTED) break;
  }
  return visible.sort((a, b) => b.at - a.at);
}

/** The offer of an attempt, if that applied a fix which can still be undone. */
export async function undoableOffer(services: Services, { action, outcome, offer }: AuditRecord) {
  if (!offer || action !== 'apply' || (outcome !== 'applied' && outcome !== 'half-done')) return undefined;
  const [run, undo] = await Promise.all([
    readRun(services, { offer, action }),
    readRun(services, { offer, action: 'undo' }),
  ]);
  return run?.reversible && run.done > 0 && !undo ? readOffer(services, offer) : undefined;
}
