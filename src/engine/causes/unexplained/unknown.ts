import { conditionOf } from '../../../model/pod.js';
import { plain, quote, say } from '../../../model/text.js';
import type { Stage } from '../../pipeline/diagnosis.js';
import { controllersShortOfPods } from '../../pipeline/subject.js';
import type { CauseDefinition } from '../cause.js';

const SYMPTOMS: Partial<Record<Stage, string>> = {
  'not-created': 'Its controller has not created the pods',
  unscheduled: 'The pod has no node',
  starting: 'The pod has a node but has not started',
  unhealthy: 'The pod is not Pending: it runs, but is not ready',
};

export const unknown: CauseDefinition = {
  code: 'unknown',
  meaning: 'The pod is stuck and no known cause applies. The answer carries the evidence instead of a guess.',
  cure: 'Read the evidence. `why-pending snapshot` saves what a bug report needs.',
  stages: Object.keys(SYMPTOMS) as Stage[],
  find({ stage, events, pod, placement, workload, snapshot }) {
    if (placement.fitting.length > 0) return undefined;
    if (stage === 'not-created' && workload && controllersShortOfPods(workload, snapshot).length === 0)
      return undefined;
    const refusal = stage === 'unscheduled' && conditionOf(pod, 'PodScheduled')?.message;
    const evidence = [
      ...(refusal ? [say`The scheduler says ${quote(refusal)}.`] : []),
      ...events
        .filter((event) => event.warning)
        .slice(0, 3)
        .map((event) => say`${event.reason}: ${quote(event.message)}`),
    ];
    const symptom = plain(SYMPTOMS[stage] ?? '');
    const lead = plain(
      evidence.length > 0 ? 'what Kubernetes reports is quoted as evidence' : 'Kubernetes reports no warning',
    );
    return {
      summary: say`${symptom}, and the cause is unknown; ${lead}.`,
      chain: [say`${symptom}.`],
      evidence,
    };
  },
};
