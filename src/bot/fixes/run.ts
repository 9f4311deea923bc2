import { refusalOf } from '../../access/operators.js';
import { ApiError } from '../../cluster/api/error.js';
import type { Step } from '../../engine/index.js';
import { RetryAfter, StateUnavailableError } from '../../state/errors.js';
import { findThread } from '../alerts/threads.js';
import { type Attempt, enqueue } from '../core/job.js';
import type { WorkerServices } from '../core/services.js';
import { advance } from './advance.js';
import { AUDIT } from './audit-record.js';
import { operatorOf, requireFreshCache, withLocks } from './context.js';
import { rehearse } from './dry-run.js';
import { keyOfRun, type Run } from './journal.js';
import { subjectRef } from './offers.js';
import { Refusal } from './operator.js';
import { censusOf } from './progress.js';
import { type FixRequest, REQUEST_LIFE_MS } from './request.js';
import { FOLLOW } from './specs.js';
import { storesOf } from './stores.js';
import { turnDown } from './turn-down.js';

export interface Plan {
  readonly steps: readonly Step[];
  readonly diff: string;
  readonly reversible: boolean;
}

const FIRST_LOOK_MS = 500;
const OUTAGE_RETRY_MS = 2000;

function alreadyDone({ request: { person, action }, state }: Run, { person: clicker }: FixRequest): Refusal {
  const who = person.id === clicker.id ? 'You have' : `${person.name} has`;
  const deed = action === 'undo' ? ['started to undo', 'undone'] : ['started to apply', 'applied'];
  return new Refusal(`${who} already ${deed[state === 'written' ? 1 : 0]} this fix.`);
}

async function prepare(services: WorkerServices, request: FixRequest, plan: () => Promise<Plan>): Promise<Run> {
  const { cluster, config, clock } = services;
  if (clock.now() - request.issuedAt > REQUEST_LIFE_MS) throw new Refusal('The click waited too long for a worker.');
  // A worker's config may differ from the gateway's.
  const refusal = refusalOf(config.remediation, request.person, request.offer);
  if (refusal) throw new Refusal(refusal);
  requireFreshCache(services);
  const { steps, diff, reversible } = await plan();
  const subject = subjectRef(request.offer);
  const about =
    subject.kind === 'Pod' ? { pod: request.offer.subject, workload: null } : { pod: null, workload: subject };
  const thread = await findThread(services, about);
  const planned = await rehearse(steps, operatorOf(services, request));
  requireFreshCache(services);
  const { snapshot, release } = cluster.pin();
  const podsBefore = censusOf(request.offer.subject, snapshot);
  release();
  return {
    request,
    steps: planned,
    diff,
    reversible,
    podsBefore,
    thread: thread?.id,
    done: 0,
    state: 'writing',
    at: clock.now(),
    reports: {},
    over: false,
  };
}

/** What applying and undoing share: check, plan, dry-run and journal under the lock, and only then write. */
export async function begin(
  services: WorkerServices,
  request: FixRequest,
  { isLastAttempt }: Attempt,
  plan: () => Promise<Plan>,
): Promise<void> {
  const { journal } = storesOf(services);
  const key = keyOfRun(request);
  let opened = false;
  try {
    await withLocks(services, request, async (confirm) => {
      let run = await journal.read(key);
      if (run && run.request.id !== request.id) throw alreadyDone(run, request);
      const isFirstTry = !run;
      if (!run) {
        // A request that was turned down stays so when its job is delivered again.
        const earlier = await services.records.of(AUDIT).get(request.id);
        if (earlier) throw new Refusal(earlier.reason ?? 'This click has been dealt with already.');
        run = await prepare(services, request, plan);
        await confirm();
        if (!(await journal.open(run))) throw new RetryAfter(FIRST_LOOK_MS);
      }
      opened = true;
      // Before the first write, so that another replica finishes the run if this one dies.
      const dedupeKey = `${key.offer}/${key.action}`;
      await enqueue(services, FOLLOW, services.cluster.name, key, { delayMs: FIRST_LOOK_MS, dedupeKey });
      await advance(services, run, confirm, isFirstTry);
    });
  } catch (error) {
    // The journal may hold the run by now, so this job must outlast the outage.
    if (error instanceof StateUnavailableError) throw new RetryAfter(OUTAGE_RETRY_MS);
    if (opened || error instanceof RetryAfter) throw error;
    if (error instanceof Refusal) return turnDown(services, request, 'refused', error.message);
    if (error instanceof ApiError) return turnDown(services, request, 'failed', error.message);
    if (isLastAttempt) await turnDown(services, request, 'failed', 'The bot ran into an error, which is in its log.');
    throw error;
  }
}
