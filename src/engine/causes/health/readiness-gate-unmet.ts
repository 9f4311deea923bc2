import { conditionOf } from '../../../model/pod.js';
import { quote, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const readinessGateUnmet: CauseDefinition = {
  code: 'readiness-gate-unmet',
  meaning: 'The containers are ready, but a readiness gate, usually that of a load balancer, is not.',
  cure: "Check the controller that sets the gate's condition, and the health check behind it.",
  stages: ['unhealthy'],
  find({ pod }) {
    const gate = pod.spec.readinessGates?.find((gate) => conditionOf(pod, gate.conditionType)?.status !== 'True');
    if (!gate || conditionOf(pod, 'ContainersReady')?.status !== 'True') return undefined;
    const condition = conditionOf(pod, gate.conditionType);
    return {
      summary: say`The containers are ready, but the pod is not: its readiness gate ${gate.conditionType} has not been met.`,
      chain: [
        say`The pod counts as ready only when another controller sets condition ${gate.conditionType}.`,
        condition
          ? say`That controller says ${quote(condition.message ?? condition.reason ?? condition.status)}.`
          : say`No controller has written that condition.`,
      ],
      proposals: [advise(say`Check the controller that sets ${gate.conditionType}`)],
    };
  },
};
