import { hasStatus } from '../../cluster/api/error.js';
import { identityOf, refOf } from '../../model/reference.js';
import { shorten } from '../../model/text.js';
import { targetRef } from '../core/target.js';
import type { Run } from './journal.js';
import { deedOf } from './messages/reports.js';
import { FIELD_MANAGER, type Operator } from './operator.js';

/** Leaves an Event, as the operator, on each object that a run has changed. Its name makes a second call harmless. */
export async function leaveEvents(run: Run, operator: Operator): Promise<void> {
  const { request, steps, done, at } = run;
  const { id, action, person, offer } = request;
  const kept = steps.slice(0, done).flatMap(({ verb, target }) => (verb === 'delete' ? [] : [target]));
  const changed = new Map(kept.map((target) => [identityOf(target), target]));
  // A fix that only deletes is noted on the workload.
  const targets = changed.size > 0 ? [...changed.values()] : [targetRef(offer.subject)];
  const timestamp = new Date(at).toISOString().replace(/\.\d+/, '');
  for (const [index, target] of targets.entries()) {
    const metadata = { namespace: target.namespace ?? 'default', name: `why-pending.${id}.${index}` };
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata,
      involvedObject: { ...refOf(target), uid: (await operator.read(target))?.metadata.uid },
      type: 'Normal',
      reason: action === 'undo' ? 'FixUndone' : 'FixApplied',
      message: shorten(`${person.name} (Slack user ${person.id}) ${deedOf(run)}: ${offer.title}`, 900),
      source: { component: FIELD_MANAGER },
      firstTimestamp: timestamp,
      lastTimestamp: timestamp,
      count: 1,
    };
    await operator
      .writerOf(target)
      .create(refOf(event), event, { fieldManager: FIELD_MANAGER })
      .catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
  }
}
