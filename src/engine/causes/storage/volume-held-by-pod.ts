import { found } from '../../../model/lookup.js';
import { HOSTNAME_LABEL } from '../../../model/node.js';
import type { RawDeployment } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { count, kinded, named, say } from '../../../model/text.js';
import type { Workload } from '../../../model/workload.js';
import { waitingRollout, whyOldPodsStay } from '../../facts/waiting-rollout.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { strategyProposals } from '../../proposals/strategy.js';
import type { CauseDefinition } from '../cause.js';
import { contentionFinding, contentionOf } from './attachment.js';

/** Pods on one node may share a ReadWriteOnce volume. */
async function runBeside({ lookup }: CauseContext, other: Workload | undefined): Promise<Proposal[]> {
  const labelSelector = other && other.kind !== 'Job' && found(await lookup.get<RawDeployment>(other))?.spec?.selector;
  if (!other || !labelSelector) return [];
  return [
    {
      title: say`Require the same node as ${kinded(other)}`,
      fidelity: 'adds',
      changes: [
        editTemplate(({ spec }) => {
          const podAffinity = { ...spec.affinity?.podAffinity };
          podAffinity.requiredDuringSchedulingIgnoredDuringExecution = [
            ...(podAffinity.requiredDuringSchedulingIgnoredDuringExecution ?? []),
            { labelSelector, topologyKey: HOSTNAME_LABEL },
          ];
          spec.affinity = { ...spec.affinity, podAffinity };
        }),
      ],
      assumption: say`It assumes that both workloads may use the volume's files at the same time.`,
      warnings: [say`Two programs that write the same files can corrupt them.`],
    },
  ];
}

export const volumeHeldByPod: CauseDefinition = {
  code: 'volume-held-by-pod',
  meaning:
    "Multi-Attach: a pod on another node has the `ReadWriteOnce` volume. It may be the rollout's old pod, another replica or another workload.",
  cure: 'Let the old pod go first, give each replica its own claim, run both on one node, or use `ReadWriteMany`.',
  stages: ['starting'],
  async find(context) {
    const { snapshot, workload } = context;
    const contention = await contentionOf(context);
    if (!contention?.holder || contention.holder.terminating || contention.nodeIsDead) return undefined;
    const { claim, holder, nodeName = '' } = contention;
    const volume = say`the ${'ReadWriteOnce'} volume of claim ${named(claim)}`;
    const held = say`Pod ${named(podRef(holder))} has it attached to node ${nodeName}.`;
    const rollout = await waitingRollout(context);
    if (rollout?.replicas === 1 && rollout.oldPods.some(({ uid }) => uid === holder.uid)) {
      const assumption = say`It assumes that the volume detaches from ${nodeName} once the old pod has stopped.`;
      return contentionFinding(context, contention, {
        summary: say`The rollout is deadlocked: the old pod keeps ${volume} on node ${nodeName} until the new pod is ready, and the new pod, on another node, cannot start without it.`,
        links: [held, whyOldPodsStay(rollout)],
        proposals: strategyProposals(rollout.deployment, rollout.maxUnavailable).map((proposal) => ({
          ...proposal,
          assumption,
        })),
      });
    }
    const other = snapshot.workloadOf(holder);
    const shareable = advise(say`Move the data to a ${'ReadWriteMany'} volume`);
    if (workload && other?.uid === workload.uid) {
      return contentionFinding(context, contention, {
        summary: say`The replicas share ${volume}, which attaches to one node at a time. It is on node ${nodeName}, so replicas on other nodes cannot start.`,
        links: [
          held,
          say`${kinded(workload)} mounts the same claim in each of its pods, and wants ${count(workload.desired, 'replica')}.`,
        ],
        proposals: [
          advise(say`Give each replica its own claim, through a StatefulSet's ${'volumeClaimTemplates'}`),
          shareable,
        ],
      });
    }
    return contentionFinding(context, contention, {
      summary: say`${kinded(other ?? podRef(holder))} has ${volume} attached to node ${nodeName}, and it attaches to one node at a time.`,
      links: [held, say`The scheduler does not check this, and placed the two pods on different nodes.`],
      proposals: [...(await runBeside(context, other)), advise(say`Give each workload a claim of its own`), shareable],
    });
  },
};
