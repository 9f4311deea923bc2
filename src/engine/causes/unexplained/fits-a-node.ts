import type { Node } from '../../../model/node.js';
import { conditionOf } from '../../../model/pod.js';
import { nodeRef } from '../../../model/reference.js';
import { agree, count, list, named, plain, quote, say } from '../../../model/text.js';
import { NODE_WARM_UP } from '../../facts/joining.js';
import type { CauseDefinition } from '../cause.js';

/** The scheduler retries a refused pod within ten seconds of a relevant change. */
const USUAL_DELAY = 30_000;

export const fitsANode: CauseDefinition = {
  code: 'fits-a-node',
  meaning: 'At least one node passes every default filter, yet the pod has not been placed.',
  cure: 'Wait if the pod or the room is new. Otherwise look for an extender or a custom scheduler profile.',
  stages: ['unscheduled'],
  find({ placement: { fitting }, pod, record, now, snapshot, events }) {
    if (fitting.length === 0) return undefined;
    const nodes = list(fitting.slice(0, 3).map(({ node }) => named(nodeRef(node.name))));
    const fit = say`${count(fitting.length, 'node')} ${agree(fitting.length, 'passes', 'pass')} every default filter (${nodes}${plain(fitting.length > 3 ? ', among others' : '')})`;
    const refusal = conditionOf(pod, 'PodScheduled')?.message;
    if (!refusal && now - record.createdAt < USUAL_DELAY) {
      return {
        waiting: 'starting',
        deadline: record.createdAt + USUAL_DELAY,
        summary: say`The pod is new, and ${fit}: it is about to be placed.`,
        chain: [],
      };
    }
    const openedAt = ({ createdAt, readySince = 0 }: Node) => Math.max(createdAt, readySince);
    const opened = fitting.find(({ node }) => openedAt(node) > record.createdAt && now - openedAt(node) < NODE_WARM_UP);
    const nominated = fitting.find(({ node }) => node.name === record.nominatedNodeName);
    const { node } = opened ?? nominated ?? {};
    if (node) {
      const name = named(nodeRef(node.name));
      return {
        waiting: opened ? 'scale-up' : 'preemption',
        deadline: opened && openedAt(node) + NODE_WARM_UP,
        summary: opened
          ? say`${name} has just come into service and has room, so the pod is about to be placed.`
          : say`The scheduler has made room on ${name}, and the pod is about to be placed there.`,
        chain: [],
        dismisses: events.filter(({ reason }) => reason === 'FailedScheduling'),
      };
    }
    const doubt = snapshot.lacks('Pod')
      ? plain('Not every pod could be seen, so those nodes may be fuller than they look.')
      : plain('A retry that is still to come, an extender or a custom scheduler profile could explain it.');
    return {
      summary: say`The cause is unknown: ${fit}, but the scheduler has not placed the pod. ${doubt}`,
      chain: [
        refusal ? say`The scheduler's last word was ${quote(refusal)}.` : say`The scheduler has said nothing about it.`,
        say`Now ${fit}.`,
      ],
    };
  },
};
