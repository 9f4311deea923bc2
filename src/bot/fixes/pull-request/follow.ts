import { alike } from '../../../gitops/compare.js';
import { GitOpsError } from '../../../gitops/error.js';
import { HostUnavailableError } from '../../../gitops/hosts/host.js';
import { valueAt } from '../../../model/difference.js';
import { found } from '../../../model/lookup.js';
import type { RawWorkload } from '../../../model/workload.js';
import type { Message } from '../../../slack/blocks.js';
import { SlackFailure } from '../../../slack/failure.js';
import { timeSpan } from '../../../slack/phrases.js';
import { RetryAfter, StateUnavailableError } from '../../../state/errors.js';
import { withSnapshot } from '../../core/diagnose.js';
import { defineJob, withLocks } from '../../core/job.js';
import { postOnce } from '../../core/post-once.js';
import { Refusal } from '../../core/refusal.js';
import type { WorkerServices } from '../../core/services.js';
import { describeTarget, targetRef } from '../../core/target.js';
import { auditResult } from '../audit.js';
import { openedMessage, pullRequestNews } from '../messages/pull-request.js';
import { endingSentence } from '../messages/reports.js';
import { blocker } from '../observe.js';
import { progressOf } from '../progress.js';
import { reportOnce, threadReport } from '../report.js';
import { remotesOf } from './prepare.js';
import { FOLLOW_PULL_REQUEST, type Followed, lockOfFollowed, readFollowed, saveFollowed } from './record.js';

const CLUSTER_LOOK_MS = 2000;

/*
 *   open ──► merged ──► synced ──► over: the pods run, or do not
 *     └────► over: closed
 */

class Follower {
  constructor(
    private readonly services: WorkerServices,
    private readonly id: string,
    private readonly followed: Followed,
  ) {}

  async advance(): Promise<void> {
    const { followed } = this;
    const { gitops } = this.services.config;
    await this.#tell('opened', openedMessage(followed));
    if (followed.state === 'open') await this.#whileOpen();
    if (followed.state === 'merged') await this.#whileMerged();
    if (followed.state === 'synced') await this.#whileSynced();
    if (followed.state !== 'over' && this.services.clock.now() - followed.request.issuedAt > gitops.followFor) {
      await this.#end(`is no longer followed, after ${timeSpan(gitops.followFor)}.`);
    }
  }

  async #whileOpen(): Promise<void> {
    const { repository, number, base, steps } = this.followed;
    const pull = await remotesOf(this.services)
      .then(async (remotes) => (await remotes.repository(repository)).host.get(number))
      .catch(async (error: unknown) => {
        if (error instanceof GitOpsError)
          await this.#news('unreadable', `cannot be followed at present. ${error.message}`);
        else if (!(error instanceof HostUnavailableError)) throw error;
      });
    if (pull?.state === 'closed') return this.#end('was closed without being merged.');
    if (pull?.state !== 'merged') return;
    await this.#news('merged', [`was merged into \`${base}\`; the cluster has yet to be synced.`, ...steps].join(' '));
    await this.#enter('merged');
  }

  async #whileMerged(): Promise<void> {
    const { cluster, config } = this.services;
    const { expected, request } = this.followed;
    if (!cluster.api) return this.#enter('over');
    for (const { object, path, value } of expected) {
      const live = found(await cluster.lookup.get(object));
      if (live && alike(valueAt(live, path), value, path)) continue;
      if (this.#age() < config.remediation.followFor) return;
      return this.#news(
        'unsynced',
        `has not reached the cluster after ${timeSpan(this.#age())}; look at the sync of ${describeTarget(request.offer.subject)}.`,
      );
    }
    await this.#news('synced', 'has reached the cluster.');
    await this.#enter('synced');
  }

  async #whileSynced(): Promise<void> {
    const { services, followed } = this;
    const { patience, followFor } = services.config.remediation;
    const { subject } = followed.request.offer;
    const read =
      subject.kind === 'Pod' ? undefined : await services.cluster.lookup.get<RawWorkload>(targetRef(subject));
    if (services.cluster.health().stale || read?.status === 'unknown') return;
    const pods = await withSnapshot(services, (snapshot) =>
      progressOf(subject, read && found(read), snapshot, followed),
    );
    const isLast = this.#age() > followFor;
    // A sync may delete an object before it makes it again.
    if (pods.state !== 'waiting' && (pods.state !== 'gone' || isLast))
      return this.#end(`is done. ${endingSentence(subject, pods)}`);
    if (!isLast && (this.#age() < patience || followed.reports.blocked === 'made')) return;
    const blocked = await blocker(services, followed, pods, !isLast);
    if (blocked && isLast) await this.#end(`is no longer followed. ${blocked}`);
    else if (blocked) await this.#news('blocked', `has not helped yet. ${blocked}`);
  }

  #age(): number {
    return this.services.clock.now() - this.followed.at;
  }

  #save(changes: Partial<Followed>): Promise<void> {
    return saveFollowed(this.services, this.id, Object.assign(this.followed, changes));
  }

  #enter(state: Followed['state']): Promise<void> {
    return this.#save({ state, at: this.services.clock.now() });
  }

  async #end(clause: string): Promise<void> {
    await this.#news('end', clause);
    await auditResult(this.services, this.followed.request.id, `The pull request ${clause}`);
    await this.#enter('over');
  }

  #news(name: string, clause: string): Promise<void> {
    return this.#tell(name, pullRequestNews(this.followed, clause));
  }

  /** Where the click was, and in the workload's alert if that is elsewhere and its readers may know. */
  async #tell(name: string, message: Message): Promise<void> {
    const { services, followed } = this;
    const { request } = followed;
    const { place, offer } = request;
    if (followed.reports[name] === 'made') return;
    const save = (changes: Pick<Followed, 'reports'>) => this.#save(changes);
    const thread = followed.thread ? await services.features.readThread(services, followed.thread) : undefined;
    const alert = thread?.message;
    const isClicked = !place.private && alert?.channel === place.channel && alert.ts === (place.threadTs ?? place.ts);
    if (
      alert &&
      !isClicked &&
      offer.namespaces.every((namespace) => namespace === null || thread.namespaces.includes(namespace))
    ) {
      await reportOnce(services, followed, save, {
        name: `${name}-alert`,
        send: (intent) =>
          postOnce(services, alert.channel, message, { ...intent, priority: 'person', threadTs: alert.ts }),
      });
    }
    await reportOnce(services, followed, save, threadReport(services, request, name, message));
  }
}

/** Tells the thread what becomes of a pull request, until its pods run. */
export const followPullRequest = defineJob({
  ...FOLLOW_PULL_REQUEST,
  async run({ id }, services) {
    const { config, clock, cluster, log } = services;
    const followed = await withLocks(services, [lockOfFollowed(id)], async () => {
      const record = await readFollowed(services, id);
      if (record?.request.offer.cluster !== cluster.name || record.state === 'over') return undefined;
      await new Follower(services, id, record).advance().catch((error: unknown) => {
        if (!(error instanceof SlackFailure || error instanceof Refusal)) throw error;
        log.warn({ err: error, request: record.request.id }, 'Following a pull request is held up.');
      });
      return record;
    }).catch((error: unknown) =>
      Promise.reject(error instanceof StateUnavailableError ? new RetryAfter(config.gitops.checkEvery) : error),
    );
    if (!followed || followed.state === 'over') return;
    const isImminent = followed.state !== 'open' && clock.now() - followed.at < config.remediation.followFor;
    throw new RetryAfter(Math.min(config.gitops.checkEvery, isImminent ? CLUSTER_LOOK_MS : Number.POSITIVE_INFINITY));
  },
});
