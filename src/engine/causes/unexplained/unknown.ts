import { conditionOf } from '../../../model/pod.js';
import { plain, quote, say } from '../../../model/text.js';
import { warningsOnPod } from '../../facts/warnings.js';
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
  find(context) {
    const { stage, events, pod, placement, workload, snapshot } = context;
    if (placement.fitting.length > 0) return undefined;
    if (stage === 'not-created' && workload && controllersShortOfPods(workload, snapshot).length === 0)
      return undefined;
    const refusal = stage === 'unscheduled' && conditionOf(pod, 'PodScheduled')?.message;
    // The current warnings go to the top of the answer.
    const current = warningsOnPod(context).map(({ event }) => event);
    const earlier = events.filter((event) => event.warning && !current.includes(event)).slice(0, 3);
    const evidence = [
      ...(refusal ? [say`The scheduler says ${quote(refusal)}.`] : []),
      ...earlier.map(({ reason, message }) => say`Earlier, ${reason}: ${quote(message)}`),
    ];
    const symptom = plain(SYMPTOMS[stage] ?? '');
    return {
      summary: say`${symptom}, and the cause is unknown.`,
      chain: [say`${symptom}.`],
      evidence,
    };
  },
};
