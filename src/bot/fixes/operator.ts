import { groupsFor, OPERATOR_USER } from '../../access/operators.js';
import type { GroupMember } from '../../access/scope.js';
import type { Client } from '../../cluster/api/client.js';
import { type ApiError, hasStatus } from '../../cluster/api/error.js';
import type { RawObject } from '../../model/raw.js';
import { type ObjectRef, refOf } from '../../model/reference.js';
import { kinded, quote, say } from '../../model/text.js';
import { Refusal } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';

export const FIELD_MANAGER = 'why-pending';

/** `live` is the object as it is now, if there is one. */
export function changedSince(target: ObjectRef, live: RawObject | undefined): Refusal {
  if (!live) return new Refusal(say`${kinded(target)} no longer exists.`, 'changed');
  return new Refusal(say`${kinded(target)} has been changed by someone else.`, 'changed');
}

/** The server's message may print the whole object, environment included, so it is cut before that. */
export function refusedByServer(target: ObjectRef, error: ApiError): Refusal {
  const reason = error.message
    .replace(/^The API server refused: |[{\n].*/gs, '')
    .replace(/ValidatingAdmissionPolicy .* denied request/, 'admission policy');
  return new Refusal(say`Kubernetes refused the change to ${kinded(target)}: ${quote(reason)}`);
}

/** Reads as the bot, and writes as the person who clicked. */
export class Operator {
  readonly #api: Client;

  constructor(
    private readonly services: WorkerServices,
    private readonly person: GroupMember,
  ) {
    if (!services.cluster.api) throw new Refusal('This cluster is a saved copy, which cannot be changed.');
    this.#api = services.cluster.api;
  }

  /** A live read; undefined for an object that does not exist. */
  async read<T extends RawObject>(target: ObjectRef): Promise<T | undefined> {
    try {
      return await this.#api.get<T>(refOf(target));
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  writerOf(target: ObjectRef): Client {
    const { config, cluster } = this.services;
    const { enabled, operators } = config.remediation;
    const groups = enabled ? groupsFor(operators, this.person, cluster.name, target.namespace ?? null) : [];
    if (groups.length === 0) throw new Refusal(say`The person who clicked may not change ${kinded(target)}.`);
    return this.#api.as({ user: OPERATOR_USER, groups, extra: { 'slack-user': [this.person.id] } });
  }
}
