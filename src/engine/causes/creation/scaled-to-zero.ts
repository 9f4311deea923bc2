import type { V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import type { Stored } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { kinded, plain, quote, say } from '../../../model/text.js';
import { familyOf } from '../../facts/owners/family.js';
import { isCustomKind } from '../../facts/owners/top-owner.js';
import { kedaAtZero } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

type IsTarget = (target: { kind: string; name: string }) => boolean;

async function autoscalerAtZero({ lookup, namespace }: CauseContext, isTarget: IsTarget): Promise<Finding | undefined> {
  const query = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', namespace };
  const all = found(await lookup.list<Stored<V2HorizontalPodAutoscaler>>(query));
  const autoscaler = all?.find(({ spec }) => spec && isTarget(spec.scaleTargetRef));
  if (!autoscaler) return undefined;
  const [root, name] = [refOf(autoscaler), kinded(autoscaler)];
  if (autoscaler.spec?.minReplicas !== 0) {
    return {
      summary: say`Someone has scaled the workload to zero, which switches off ${name}: it will not bring the pods back.`,
      chain: [say`An autoscaler whose minimum is above zero leaves a workload at zero alone.`],
      proposals: [
        advise(say`Scale it to one replica, unless it was stopped on purpose; the autoscaler then takes over`),
      ],
    };
  }
  const chain = [say`${name} has ${'minReplicas: 0'}.`];
  const fault = autoscaler.status?.conditions?.find(
    ({ type, status }) => type === 'ScalingActive' && status === 'False',
  );
  return fault
    ? {
        root,
        chain,
        summary: say`The workload is at zero replicas, and ${name} will not scale it up: ${quote(fault.message ?? fault.reason ?? '')}.`,
        proposals: [advise(say`Mend what ${name} reports, or scale the workload to one replica meanwhile`)],
      }
    : {
        root,
        chain,
        isIntended: true,
        summary: say`Nothing is stuck: ${name} has scaled the workload to zero on purpose, and brings it back when its metric rises.`,
      };
}

export const scaledToZero: CauseDefinition = {
  code: 'scaled-to-zero',
  meaning:
    'The workload asks for no replicas. Where KEDA or a HorizontalPodAutoscaler did that on purpose, nothing is stuck.',
  cure: 'Scale it up, unless a person or an autoscaler meant this.',
  stages: ['not-created'],
  async find(context) {
    const { workload } = context;
    if (!workload || !['Deployment', 'StatefulSet', 'ReplicaSet'].includes(workload.kind) || workload.desired > 0)
      return undefined;
    const { owner = workload } = await familyOf(context);
    const isTarget: IsTarget = (target) =>
      [workload, owner].some(({ kind, name }) => kind === target.kind && name === target.name);
    const link = say`${kinded(workload)} has ${'spec.replicas: 0'}.`;
    const scaled = (await kedaAtZero(context, isTarget)) ?? (await autoscalerAtZero(context, isTarget));
    if (scaled) return { ...scaled, chain: [link, ...scaled.chain] };
    return {
      summary: say`The ${plain(workload.kind)} is scaled to zero, so it has no pods.`,
      chain: [link, ...(isCustomKind(owner) ? [say`Its replicas are set through ${kinded(owner)}.`] : [])],
      proposals: [
        advise(
          say`Scale ${isCustomKind(owner) ? kinded(owner) : say`it`} up, unless a person or an autoscaler meant this`,
        ),
      ],
    };
  },
};
