import { conditionOf } from '../../../model/pod.js';
import { quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

const REJECTED = /application .*rejected|failed to place application|no placement rule/i;
const OUT_OF_QUOTA = /does not fit in queue|exceeds the available user quota|queue quota|headroom/i;
const GANG = /gang (group|member|scheduling)|placeholder/i;
const RESUMED = /has become schedulable|is now within/i;

const PLACEHOLDER_TIME_OUT = 15 * 60_000;

function find({ pod, events, placement, record }: CauseContext): Finding | undefined {
  if (pod.spec.schedulerName !== 'yunikorn') return undefined;
  const messages = [...events.map(({ message }) => message), conditionOf(pod, 'PodScheduled')?.message ?? ''];
  const message = messages.find((text) => [REJECTED, OUT_OF_QUOTA, RESUMED].some((pattern) => pattern.test(text)));
  if (!message || RESUMED.test(message)) {
    const gang = placement.fitting.length > 0 && messages.find((text) => GANG.test(text));
    if (!gang) return undefined;
    const summary = say`The pod waits for the rest of its gang: YuniKorn places it only when placeholders hold room for every member.`;
    return {
      waiting: 'queued',
      deadline: record.createdAt + PLACEHOLDER_TIME_OUT,
      summary,
      chain: [say`YuniKorn says ${quote(gang)}.`],
    };
  }
  const isRejected = REJECTED.test(message);
  return {
    summary: isRejected
      ? say`YuniKorn rejected the pod's application: ${quote(message)}.`
      : say`The pod waits for quota in its YuniKorn queue: ${quote(message)}.`,
    chain: [say`YuniKorn looks for a node only once the pod's queue has accepted it and has quota for it.`],
    waiting: isRejected ? undefined : 'queued',
    proposals: isRejected
      ? [advise(say`Name a queue that exists in YuniKorn's config, in the pod's ${'queue'} label`)]
      : [],
  };
}

export const yunikornHolds: CauseDefinition = {
  code: 'yunikorn-holds',
  meaning: "YuniKorn has rejected the pod's application, its queue is out of quota, or its gang is not yet placed.",
  cure: "Wait for quota, or correct the pod's queue.",
  stages: ['unscheduled'],
  find,
};
