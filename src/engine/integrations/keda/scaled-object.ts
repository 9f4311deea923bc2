import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import { kinded, list, NOTHING, quote, say } from '../../../model/text.js';
import { Conditions, conditionIs, listCustom, optionalObject, orElse } from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

const PAUSES = ['autoscaling.keda.sh/paused-replicas', 'autoscaling.keda.sh/paused'];

const ScaledObject = z.object({
  spec: optionalObject({
    scaleTargetRef: z.object({ name: z.string(), kind: orElse(z.string(), 'Deployment') }),
    minReplicaCount: orElse(z.number(), 0),
    idleReplicaCount: z.number().nullish(),
    triggers: orElse(z.array(z.object({ type: z.string() })), []),
  }),
  status: optionalObject({ conditions: Conditions }),
});

/** For a workload at zero replicas: what KEDA has to do with that, if anything. */
export async function kedaAtZero(
  context: CauseContext,
  isTarget: (target: { kind: string; name: string }) => boolean,
): Promise<Pick<Finding, 'summary' | 'chain' | 'root' | 'proposals' | 'isIntended'> | undefined> {
  const query = { apiVersion: 'keda.sh/*', kind: 'ScaledObject', namespace: context.namespace };
  const scaler = (await listCustom(context, query, ScaledObject)).items.find(({ spec }) =>
    isTarget(spec.scaleTargetRef),
  );
  if (!scaler) return undefined;
  const { ref: root, metadata, spec, status } = scaler;
  const chain = [say`KEDA sets its replicas, by ${kinded(root)}, and would undo a change by hand.`];
  const pause = PAUSES.find((key) => ![undefined, 'false'].includes(labelOf(metadata.annotations, key)));
  if (pause) {
    return {
      root,
      chain,
      isIntended: true,
      summary: say`Nothing is stuck: someone has paused KEDA's ${kinded(root)}, which keeps the workload at zero replicas on purpose.`,
      proposals: [advise(say`To resume, remove the annotation ${pause} from ${kinded(root)}`)],
    };
  }
  const fault = conditionIs(status.conditions, 'Ready', 'False');
  if (fault) {
    return {
      root,
      chain,
      summary: say`The workload is at zero replicas, and KEDA cannot scale it up: ${kinded(root)} is not ready${fault.message ? say`: ${quote(fault.message)}` : NOTHING}.`,
      proposals: [advise(say`Mend the triggers of ${kinded(root)}, or their credentials`)],
    };
  }
  if (conditionIs(status.conditions, 'Active', 'True') || (spec.idleReplicaCount ?? spec.minReplicaCount) > 0) {
    return {
      root,
      chain,
      summary: say`The workload is at zero replicas, though by ${kinded(root)} KEDA should be running some.`,
      proposals: [advise(say`Check that KEDA's operator is running, and read its log`)],
    };
  }
  const triggers = [...new Set(spec.triggers.map(({ type }) => type))];
  return {
    root,
    chain,
    isIntended: true,
    summary: say`Nothing is stuck: KEDA has scaled the workload to zero on purpose, and ${kinded(root)} brings it back when its ${triggers.length > 0 ? say`${list(triggers, 3, 'or')} ` : NOTHING}trigger finds work.`,
  };
}
