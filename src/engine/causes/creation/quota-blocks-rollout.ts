import { isActive } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { kinded, NOTHING, named, say } from '../../../model/text.js';
import { RETRY_DELAY } from '../../admission/retry-delay.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { waitingRollout, whyOldPodsStay } from '../../facts/waiting-rollout.js';
import { strategyProposals } from '../../proposals/strategy.js';
import type { CauseDefinition } from '../cause.js';
import { heldIn, holderLinks, podShortfalls, raiseQuota, shortfallWords, usageOf } from './quotas.js';
import { refused } from './refusal.js';

export const quotaBlocksRollout: CauseDefinition = {
  code: 'quota-blocks-rollout',
  meaning:
    'The quota fits the new revision, but not beside the old pods that a rolling update keeps until it is ready.',
  cure: 'Let an old pod go first (`maxSurge: 0`, or `Recreate`), or raise the quota by one pod.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    const rollout = refusal && (await waitingRollout(context));
    if (!refusal || !rollout) return undefined;
    const { shortfalls, reported } = await podShortfalls(context, refusal.message);
    const [first] = shortfalls;
    if (!first) return undefined;
    const terminating = context.snapshot.podsOf(rollout.deployment).filter((pod) => pod.terminating);
    const old = await usageOf(context, first.quota, [...rollout.oldPods, ...terminating]);
    const toCome = BigInt(rollout.replicas - context.snapshot.podsOf(refusal.creator).filter(isActive).length);
    const fitsInTheEnd = shortfalls.every(
      ({ resource, needed, used, hard }) =>
        old.reduce((total, usage) => total - heldIn(usage, resource), used + toCome * needed) <= hard,
    );
    if (!fitsInTheEnd) return undefined;
    const { snapshot } = context;
    const leaving = terminating.find((pod) => snapshot.node(pod.nodeName ?? '')?.ready);
    const arriving = snapshot.podsOf(refusal.creator).find((pod) => isActive(pod) && !pod.ready);
    const awaited = arriving ?? leaving;
    if (awaited) {
      // The rollout is no deadlock while one of its pods is still on its way.
      const [cause] = await context.follow(awaited);
      const step = say`pod ${named(podRef(awaited))} ${arriving ? say`is ready` : say`has gone`}`;
      return refused(refusal, reported, {
        waiting: cause ? cause.waiting : 'starting',
        deadline: cause?.deadline,
        summary: say`${kinded(first.quota)} has no room for another new pod, so the rollout goes on only when ${step}.${cause ? say` ${cause.summary}` : NOTHING}`,
        links: [
          say`In quota ${named(first.quota)}, ${shortfallWords(first)}.`,
          say`Room comes free when ${step}.`,
          ...(cause ? [cause.summary] : []),
        ],
        proposals: cause?.proposals,
      });
    }
    return refused(refusal, reported, {
      summary: say`The rollout is deadlocked: ${kinded(first.quota)} has no room for a new pod beside the old ones, which stay until a new one is ready. ${shortfallWords(first)}.`,
      links: [
        say`In quota ${named(first.quota)}, ${shortfallWords(first)}.`,
        ...(await holderLinks(context, first)),
        whyOldPodsStay(rollout),
        say`The new revision fits the quota once the old pods are gone.`,
      ],
      proposals: [
        ...strategyProposals(rollout.deployment, rollout.maxUnavailable).map((proposal) => ({
          ...proposal,
          warnings: [RETRY_DELAY],
        })),
        ...raiseQuota(context, shortfalls, 1),
      ],
    });
  },
};
