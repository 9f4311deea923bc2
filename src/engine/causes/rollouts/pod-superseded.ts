import { concernsPlacement, differences } from '../../../model/difference.js';
import { isPending } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { named, plain, say } from '../../../model/text.js';
import { revisionInReplicaSet, revisionOfPod } from '../../facts/revisions.js';
import { replicaSetsOf } from '../../facts/rollout.js';
import type { CauseDefinition } from '../cause.js';

const USUAL_ROLLOUT = 30 * 60_000;

export const podSuperseded: CauseDefinition = {
  code: 'pod-superseded',
  meaning:
    "The pod belongs to an earlier revision of its Deployment, which differs where it matters. It goes away once the current revision's pods are ready, so the answer is about those.",
  cure: "Mend what holds the current revision's pod, or wait for the rollout.",
  stages: ['unscheduled', 'starting'],
  async find({ workload, record, snapshot, lookup, stage, follow, note }) {
    const [current] = workload?.kind === 'Deployment' ? replicaSetsOf(workload, snapshot) : [];
    if (!current || current.name === record.owner?.name) return undefined;
    const [was, is] = await Promise.all([
      revisionOfPod(record, snapshot, lookup),
      revisionInReplicaSet(current, lookup),
    ]);
    if (!was || !is) return undefined;
    const lineage = say`The pod is from revision ${was.number}; the current one is ${is.number}.`;
    if (
      stage === 'unscheduled' &&
      !differences(was.template, is.template).some(({ path }) => concernsPlacement(path))
    ) {
      note(say`${lineage} They are placed by the same rules.`);
      return undefined;
    }
    const pods = snapshot.podsOf(current);
    const successor = pods.find(isPending) ?? pods.find((pod) => !pod.ready);
    const [cause] = await follow(successor ?? current);
    if (!cause) {
      const summary = say`The pod is from an earlier revision, and goes away as the rollout of the current one proceeds.`;
      return {
        waiting: 'starting',
        deadline: Math.max(current.createdAt, successor?.createdAt ?? 0) + USUAL_ROLLOUT,
        summary,
        chain: [lineage],
      };
    }
    const link = successor
      ? say`The current revision's pod is ${named(podRef(successor))}.`
      : say`The current revision has no pod.`;
    return {
      ...cause,
      variant: undefined,
      summary: say`This pod is from an earlier revision, and the current one ${plain(cause.waiting ? 'is on its way' : 'is stuck too')}. ${cause.summary}`,
      chain: [lineage, link, ...cause.chain],
    };
  },
};
