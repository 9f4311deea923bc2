import type { Client } from '../../cluster/api/client.js';
import { type ApiError, hasStatus } from '../../cluster/api/error.js';
import type { RawObject } from '../../model/raw.js';
import { type ObjectRef, refOf } from '../../model/reference.js';
import { kinded, quote, render, say, type Text } from '../../model/text.js';

export const OPERATOR_USER = 'why-pending:operator';
export const FIELD_MANAGER = 'why-pending';

/** Something that no retry will change. The message is a sentence that is fit to show. */
export class Refusal extends Error {
  constructor(reason: string | Text) {
    super(typeof reason === 'string' ? reason : render(reason));
  }
}

export class ChangedSince extends Refusal {
  constructor(target: ObjectRef) {
    super(say`${kinded(target)} has been changed by someone else.`);
  }
}

/** A refusal can go on to print the whole object, environment included, so it is cut where that would start. */
export function refusedByServer(target: ObjectRef, error: ApiError): Refusal {
  const reason = error.message
    .replace(/^The API server refused: |[{\n].*/gs, '')
    .replace(/ValidatingAdmissionPolicy .* denied request/, 'admission policy');
  return new Refusal(say`Kubernetes refused the change to ${kinded(target)}: ${quote(reason)}`);
}

/** Reads as the bot, and writes as the person who clicked. */
export class Operator {
  constructor(
    private readonly api: Client,
    private readonly slackUser: string,
    private readonly groupsIn: (namespace: string | null) => readonly string[],
  ) {}

  /** A live read; undefined for an object that does not exist. */
  async read<T extends RawObject>(target: ObjectRef): Promise<T | undefined> {
    try {
      return await this.api.get<T>(refOf(target));
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  writerOf(target: ObjectRef): Client {
    const groups = this.groupsIn(target.namespace ?? null);
    if (groups.length === 0) throw new Refusal(say`The person who clicked may not change ${kinded(target)}.`);
    return this.api.as({ user: OPERATOR_USER, groups, extra: { 'slack-user': [this.slackUser] } });
  }
}
