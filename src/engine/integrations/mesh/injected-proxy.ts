import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { containersOf, type PodTemplate, type RawPod } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { count, kinded, named, plain, say, type Text, within } from '../../../model/text.js';
import type { AddOnFault } from '../../facts/addons/health.js';
import type { Scheduler } from '../../facts/addons/schedulers.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editTemplate } from '../../proposals/proposal.js';

const ISTIO_INJECT = 'sidecar.istio.io/inject';
const LINKERD_INJECT = 'linkerd.io/inject';

const MESHES = [
  {
    name: 'Istio',
    sidecar: 'istio-proxy',
    namespaceLabels: ['istio-injection', 'istio.io/rev'],
    optOut({ metadata = {} }: PodTemplate) {
      return { ...metadata, labels: { ...metadata.labels, [ISTIO_INJECT]: 'false' } };
    },
  },
  {
    name: 'Linkerd',
    sidecar: 'linkerd-proxy',
    namespaceLabels: [],
    optOut({ metadata = {} }: PodTemplate) {
      return { ...metadata, annotations: { ...metadata.annotations, [LINKERD_INJECT]: 'disabled' } };
    },
  },
];

const statusesOf = ({ status }: RawPod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

/** A proxy cannot be blamed for a missing image, config or volume, nor for the scheduler running out of memory. */
function failsForItsOwnReasons(pod: RawPod, containerName: string): boolean {
  const own = statusesOf(pod).find(({ name }) => name === containerName);
  const reasons = [own?.state?.waiting?.reason, own?.state?.terminated?.reason, own?.lastState?.terminated?.reason];
  return reasons.some((reason) => /OOMKilled|Image|CreateContainer|ContainerCreating|StartError/.test(reason ?? ''));
}

function symptomOf(pod: RawPod): Text | undefined {
  const statuses = statusesOf(pod);
  const crashing = statuses.find(({ ready, restartCount }) => !ready && restartCount > 0);
  if (crashing) return say`container ${crashing.name} has restarted ${count(crashing.restartCount, 'time')}`;
  const unready = statuses.find(({ ready, state }) => !ready && state?.running);
  return unready && say`container ${unready.name} is not ready`;
}

/** For a scheduler that is known not to work: an injected proxy, as the likely reason. */
export async function meshSidecar(context: CauseContext, scheduler: Scheduler): Promise<AddOnFault | undefined> {
  const { lookup, snapshot } = context;
  const { ref, template, container } = scheduler;
  const record = scheduler.pods.find(({ nodeName }) => nodeName);
  const pod = record && scheduler.workload && found(await lookup.get<RawPod>(podRef(record)));
  if (!pod || failsForItsOwnReasons(pod, container.name)) return undefined;
  const has = ({ spec }: PodTemplate, sidecar: string) => containersOf(spec).some(({ name }) => name === sidecar);
  const mesh = MESHES.find(({ sidecar }) => has(pod, sidecar) && !has(template, sidecar));
  const symptom = symptomOf(pod);
  if (!mesh || (!symptom && record.phase === 'Pending')) return undefined;

  const name = plain(mesh.name);
  const labels = snapshot.tables.namespaces.get(ref.namespace)?.labels;
  const label = mesh.namespaceLabels.find((key) => ![undefined, 'disabled'].includes(labelOf(labels, key)));
  const origin = label ? say`, because its namespace has the label ${`${label}=${labelOf(labels, label)}`}` : say``;
  const isOptedOut = JSON.stringify(mesh.optOut(template)) === JSON.stringify(template.metadata);
  const optOut = editTemplate((edited) => {
    edited.metadata = mesh.optOut(edited);
  }, ref);
  return {
    state: say`${plain(symptom ? 'is failing' : 'is not working')}, most likely because ${name} injected a sidecar into it`,
    chain: [
      ...(symptom ? [within(ref.namespace, say`In its pod ${named(pod)}, ${symptom}.`)] : []),
      say`A mesh proxy takes over the pod's traffic, which can cut a scheduler off from the API server and fail its probes.`,
      within(ref.namespace, say`${name} injected ${mesh.sidecar}, which is not in the scheduler's template${origin}.`),
    ],
    proposals: [
      {
        title: isOptedOut
          ? say`Finish the rollout of ${kinded(ref)}, whose template is already opted out of ${name}`
          : say`Opt ${kinded(ref)} out of ${name} sidecar injection`,
        fidelity: 'corrects',
        changes: isOptedOut ? [] : [optOut],
        platform: 'meshOptOut',
        assumption: say`The sidecar is what breaks the scheduler, and ${name} honours the opt-out.`,
        warnings: [say`The scheduler will run outside the mesh, which may be an exception to your policy.`],
      },
    ],
  };
}
