import { found } from '../../model/lookup.js';
import type { RawReplicaSet } from '../../model/raw.js';
import type { Workload } from '../../model/workload.js';
import type { CauseContext } from '../pipeline/context.js';
import { controllersShortOfPods, missingPods } from '../pipeline/subject.js';

export interface CreationFailure {
  /** The controller that lacks pods. */
  readonly creator: Workload;
  readonly missing: number;
  /** The API server's last answer to it; empty when there is none on record. */
  readonly message: string;
}

/** The controller's last failure, unless it has created something since. */
export function lastFailure({ events }: CauseContext): string | undefined {
  const failure = events.find(({ reason }) => reason === 'FailedCreate' || reason === 'ReplicaSetCreateError');
  const success = events.find(({ reason }) => reason === 'SuccessfulCreate');
  return failure && failure.lastAt >= (success?.lastAt ?? 0) ? failure.message : undefined;
}

/** A ReplicaSet's condition keeps the first error only, so it serves just where the events have expired. */
async function recordedFailure({ lookup }: CauseContext, creator: Workload): Promise<string | undefined> {
  const whole = creator.failsToCreate ? found(await lookup.get<RawReplicaSet>(creator)) : undefined;
  return whole?.status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
}

/** Undefined when the workload has all the pods that it wants. */
export async function creationFailureOf(context: CauseContext): Promise<CreationFailure | undefined> {
  const { workload, snapshot } = context;
  const [creator] = workload ? controllersShortOfPods(workload, snapshot) : [];
  if (!creator || (creator.kind === 'Deployment' && creator.suspended)) return undefined;
  const message = lastFailure(context) ?? (await recordedFailure(context, creator)) ?? '';
  return { creator, missing: missingPods(creator, snapshot), message };
}
