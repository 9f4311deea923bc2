import { found } from '../../../model/lookup.js';
import type { Pod } from '../../../model/pod.js';
import { isFinished } from '../../../model/pod.js';
import { timeOf } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { count, NOTHING, named, say } from '../../../model/text.js';
import type { RawWorkload } from '../../../model/workload.js';
import { ordinalsOf } from '../../admission/identity.js';
import type { CauseContext } from '../../pipeline/context.js';
import { missingPods } from '../../pipeline/subject.js';
import type { CauseDefinition } from '../cause.js';

export const waitsForOrdinal: CauseDefinition = {
  code: 'waits-for-ordinal',
  meaning:
    'A StatefulSet creates its pods in order, and replaces one only when it is gone. An earlier pod holds it up.',
  cure: 'Mend that pod; it is diagnosed too.',
  stages: ['not-created', 'unscheduled', 'starting', 'unhealthy'],
  async find(context) {
    const { workload, snapshot, lookup, stage } = context;
    if (workload?.kind !== 'StatefulSet' || missingPods(workload, snapshot) === 0) return undefined;
    const set = found(await lookup.get<RawWorkload & { kind: 'StatefulSet' }>(workload));
    if (!set) return undefined;
    const ordered = set.spec?.podManagementPolicy !== 'Parallel';
    if (stage !== 'not-created') {
      const later = count(missingPods(workload, snapshot), 'more replica');
      if (ordered)
        context.note(
          say`The StatefulSet starts its pods in order: ${later} will be created only when this one is ready.`,
        );
      return undefined;
    }
    const pods = ordinalsOf(set).map((ordinal) => snapshot.pod(workload.namespace, `${workload.name}-${ordinal}`));
    const earlier = ordered && pods.includes(undefined) ? pods.slice(0, pods.indexOf(undefined)) : pods;
    const pod = earlier.find((pod) => pod && (pod.terminating || isFinished(pod)));
    if (!pod) return undefined;
    const [cause] = await context.follow(pod);
    const state = pod.terminating ? say`is still terminating` : say`has finished, and is about to be deleted`;
    return {
      waiting: cause && pod.terminating ? cause.waiting : 'starting',
      deadline: cause?.deadline ?? (await goneBy(pod, context)),
      summary: say`The StatefulSet creates no pod while ${named(podRef(pod))} ${state}.${cause ? say` ${cause.summary}` : NOTHING}`,
      chain: [
        say`A StatefulSet never runs two pods of one name${ordered ? say`, and creates them in order` : NOTHING}.`,
        say`${named(podRef(pod))} ${state}.`,
        ...(cause?.chain ?? []),
      ],
      root: cause?.root,
      proposals: cause?.proposals,
    };
  },
};

/** The end of the pod's grace period, and a moment for the kubelet to clean up. */
async function goneBy(pod: Pod, { lookup, now }: CauseContext): Promise<number> {
  return (timeOf(found(await lookup.get(podRef(pod)))?.metadata.deletionTimestamp) ?? now) + 2 * 60_000;
}
