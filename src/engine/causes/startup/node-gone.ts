import { similarNames } from '../../../model/near-miss.js';
import { nodeRef } from '../../../model/reference.js';
import { NOTHING, say } from '../../../model/text.js';
import { authoredTemplate } from '../../facts/template.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

function pinTo(nodeName: string | undefined): Proposal {
  return {
    title: nodeName
      ? say`Change ${'nodeName'} to ${nodeName}`
      : say`Remove ${'nodeName'}, and let the scheduler choose`,
    fidelity: nodeName ? 'corrects' : 'drops',
    changes: [
      editTemplate(({ spec }) => {
        if (nodeName) spec.nodeName = nodeName;
        else delete spec.nodeName;
      }),
    ],
  };
}

export const nodeGone: CauseDefinition = {
  code: 'node-gone',
  meaning: 'The pod is assigned to a node that does not exist: it was removed, or `nodeName` is wrong.',
  cure: 'Correct or remove a `nodeName` in the template. Otherwise Kubernetes deletes the pod within about a minute.',
  stages: ['starting', 'unhealthy', 'terminating'],
  async find(context) {
    const { pod, snapshot, workload, stage } = context;
    const name = pod.spec.nodeName;
    if (!name || snapshot.node(name) || snapshot.lacks('Node')) return undefined;
    const symptom = say`The pod is assigned to node ${name}, so the scheduler does not look at it.`;
    const pinned = workload ? (await authoredTemplate(context))?.spec.nodeName === name : !pod.status?.startTime;
    if (pinned && stage === 'starting') {
      const { likeliest } = similarNames(
        name,
        snapshot.nodes.map((node) => node.name),
      );
      const hint = likeliest ? say` The similar ${likeliest} does.` : NOTHING;
      return {
        summary: say`The pod's ${'nodeName'} pins it to node ${name}, which does not exist.${hint}`,
        chain: [symptom, say`${'spec.nodeName'} is set to ${name}, and no node has that name.${hint}`],
        proposals: [...(likeliest ? [pinTo(likeliest)] : []), pinTo(undefined)],
      };
    }
    return {
      summary: say`The pod's node ${name} no longer exists. Kubernetes deletes such a pod within about a minute, and ${workload ? say`its controller then replaces it` : say`nothing will replace it`}.`,
      chain: [symptom, say`That node has been removed from the cluster, so no kubelet acts on the pod.`],
      root: nodeRef(name),
      proposals: [advise(say`If the pod lingers, check its finalizers and that kube-controller-manager is running`)],
    };
  },
};
