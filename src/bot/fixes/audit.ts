import { covers, isEverything, type Scope } from '../../access/scope.js';
import type { Message } from '../../slack/blocks.js';
import type { Services } from '../core/services.js';
import { AUDIT, type AuditRecord } from './audit-record.js';
import { auditList } from './messages/audit.js';
import { subjectWords } from './messages/reports.js';
import type { StoredOffer } from './offers.js';

export interface Attempt {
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
    subject: subjectWords(offer.subject),
    title: offer.title,
    namespaces: offer.namespaces.filter((namespace) => namespace !== null),
  };
  const record = { at: services.clock.now(), user: person.id, channel: place.channel, action, outcome, reason, fix };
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

/** The answer to `/why-pending audit`: the attempts that touch only namespaces which the asker may see. */
export async function auditMessage(
  services: Services,
  scopeOf: (cluster: string) => Scope | Promise<Scope>,
): Promise<Message> {
  const { clusters } = services.config;
  const scopes = new Map(await Promise.all(clusters.map(async ({ name }) => [name, await scopeOf(name)] as const)));
  const isVisible = ({ fix }: AuditRecord) =>
    fix
      ? fix.namespaces.every((namespace) => covers(scopes.get(fix.cluster) ?? [], namespace))
      : [...scopes.values()].every(isEverything);
  return auditList((await services.records.of(AUDIT).values()).filter(isVisible), clusters.length > 1);
}
