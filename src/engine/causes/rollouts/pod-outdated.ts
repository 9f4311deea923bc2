import { found } from '../../../model/lookup.js';
import type { PodTemplate } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { kinded, list, named, plain, say, type Text } from '../../../model/text.js';
import { type RawWorkload, templateOf } from '../../../model/workload.js';
import { identityOfPod } from '../../admission/identity.js';
import { admissionIn, podFromTemplate } from '../../admission/pod-from-template.js';
import { revisionOfPod } from '../../facts/revisions.js';
import { describeTemplateChanges } from '../../facts/template-changes.js';
import { prepareFilters } from '../../filters/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { CauseDefinition } from '../cause.js';

/** Why the controller leaves a stuck pod of an earlier revision alone; undefined if it would not, or is meant to. */
function whyNotReplaced(owner: RawWorkload, podName: string): Text | undefined {
  if (owner.kind !== 'StatefulSet' && owner.kind !== 'DaemonSet') return undefined;
  if (owner.spec?.updateStrategy?.type === 'OnDelete')
    return say`Under the ${'OnDelete'} strategy, a pod is replaced only when somebody deletes it.`;
  if (owner.kind === 'DaemonSet') return undefined;
  const ordinal = Number(podName.slice(podName.lastIndexOf('-') + 1));
  if (ordinal < (owner.spec?.updateStrategy?.rollingUpdate?.partition ?? 0)) return undefined;
  return say`A StatefulSet waits for its pods to be ready before it updates them, so it never replaces this one.`;
}

async function successorFits(
  owner: RawWorkload,
  template: PodTemplate,
  { pod, snapshot, lookup, namespace }: CauseContext,
): Promise<boolean> {
  const successor = podFromTemplate(
    template,
    identityOfPod(pod, owner),
    await admissionIn(namespace, template, snapshot, lookup),
  );
  const filters = prepareFilters(successor, snapshot);
  return snapshot.nodes.some((node) => filters.fits(node));
}

export const podOutdated: CauseDefinition = {
  code: 'pod-outdated',
  meaning:
    "The StatefulSet's or DaemonSet's template has been changed, but the stuck pod is of the old revision and its controller will not replace it.",
  cure: 'Delete the pod; it comes back from the current template.',
  stages: ['unscheduled', 'starting', 'unhealthy'],
  async find(context) {
    const { workload, record, snapshot, lookup, stage } = context;
    if (workload?.kind !== 'StatefulSet' && workload?.kind !== 'DaemonSet') return undefined;
    const owner = found(await lookup.get<RawWorkload>(workload));
    const why = owner && whyNotReplaced(owner, record.name);
    const template = why && templateOf(owner);
    const revision = template && (await revisionOfPod(record, snapshot, lookup));
    const changes = revision ? describeTemplateChanges(revision.template, template) : [];
    if (!owner || !why || !template || changes.length === 0) return undefined;
    const isMended = stage !== 'unscheduled' || (await successorFits(owner, template, context));
    const pod = named(podRef(record));
    return {
      variant: isMended ? undefined : 'incidental',
      root: podRef(record),
      summary: say`The pod is from an old revision. The ${plain(workload.kind)}'s template has since been changed (${list(changes, 1)}), but the controller will not replace the pod by itself.`,
      chain: [
        say`${pod} was made from revision ${revision?.number ?? 0} of ${kinded(workload)}.`,
        say`Since then, ${list(changes, 2)}.`,
        ...(stage === 'unscheduled'
          ? [say`A pod of the current template would ${plain(isMended ? 'fit' : 'not fit either')}.`]
          : []),
        why,
      ],
      proposals: [
        {
          title: say`Delete ${pod}, so that it comes back from the current template`,
          fidelity: 'corrects',
          changes: [{ type: 'delete', target: podRef(record) }],
          assumption:
            stage === 'unscheduled' ? undefined : say`The change to the template mends what stopped this pod.`,
        },
      ],
    };
  },
};
