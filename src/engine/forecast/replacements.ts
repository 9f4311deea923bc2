import { found } from '../../model/lookup.js';
import { isActive, type Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { type ObjectRef, podRef } from '../../model/reference.js';
import { locate } from '../../model/tables.js';
import { kinded, say } from '../../model/text.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { groupBy } from '../../util/group.js';
import { identityOfPod } from '../admission/identity.js';
import { admissionIn } from '../admission/pod-from-template.js';
import type { Sources } from '../pipeline/context.js';
import { precedentIn } from '../simulation/controller.js';
import { PodMaker } from '../simulation/next-pod.js';
import type { ControllerRun } from '../simulation/rollout.js';
import type { Sandbox } from '../simulation/sandbox.js';
import { revisionKey } from '../simulation/simulate.js';
import { generatedName, placeStandingPods } from '../simulation/standing-pods.js';
import type { NewPod } from './obstacles.js';
import { type Doubt, ownedBy, type Participant } from './participant.js';
import type { Specimens } from './specimens.js';
import { withClaimsOf } from './specimens.js';

type Successor = (pod: Pod, name: string) => RawPod;

/** Copies of a live pod, each with the labels and claims of the one that it stands for. */
function copiesOf(live: RawPod): Successor {
  const { namespace, annotations, ownerReferences } = live.metadata;
  const shared = { ...live.spec, nodeName: undefined };
  return (pod, name) => {
    const spec = pod.claims.some(({ ephemeral }) => !ephemeral) ? withClaimsOf(pod, shared) : shared;
    const metadata = { namespace, name, uid: undefined, labels: pod.labels, annotations, ownerReferences };
    return { apiVersion: 'v1', kind: 'Pod', metadata, spec, status: { phase: 'Pending' } };
  };
}

/** From the template of the pod's own controller, which may have moved on since the pod was made. */
async function successorFromTemplate(sample: Pod, sources: Sources): Promise<Successor | undefined> {
  const ref = sample.owner && { ...sample.owner, namespace: sample.namespace };
  const owner = ref && locate(ref) ? found(await sources.lookup.get<RawWorkload>(ref)) : undefined;
  const latest = owner && templateOf(owner);
  if (!owner || !latest) return undefined;
  const admission = await admissionIn(sample.namespace, latest, sources.snapshot, sources.lookup);
  const precedent = await precedentIn(sample, owner, admission, sources);
  if (!precedent) return undefined;
  const isPinned = owner.kind === 'StatefulSet' && owner.spec?.updateStrategy?.rollingUpdate?.partition;
  const maker = new PodMaker(isPinned ? precedent.template : latest, admission, precedent);
  const copy = copiesOf(precedent.live);
  return (pod, name) => {
    const identity = identityOfPod(copy(pod, name), owner);
    const daemonNode = owner.kind === 'DaemonSet' ? (pod.nodeName ?? identity.daemonNode) : undefined;
    return ownedBy(maker.make({ ...identity, daemonNode }), precedent.live.metadata.ownerReferences);
  };
}

/** The records of one revision's pods mostly share these. */
const areAlike = (a: Pod, b: Pod | undefined) => a.owner !== undefined && a.owner === b?.owner && a.labels === b.labels;

/** A StatefulSet's pods keep their names, and a DaemonSet's their nodes. */
function haveTwins(a: Pod, b: Pod): boolean {
  const kind = a.owner?.kind;
  return kind !== 'StatefulSet' && kind !== 'DaemonSet' && areAlike(a, b) && a.claims.length + b.claims.length === 0;
}

interface Reading extends Sources {
  readonly specimens: Specimens;
  /** Reading templates too takes several times as many requests as copying pods. */
  readonly readsTemplates: boolean;
  readSpecimen(sample: Pod): Promise<void>;
  /** Told of each kind of pod that may be created. */
  expect(participant: Participant, pod: NewPod): Promise<void>;
}

/** A workload that the change does not write. It replaces the pods that it loses, and those that wait go on waiting. */
export class Replacements implements Participant {
  readonly doubts: Doubt[] = [];
  readonly notes = [];
  readonly #successors = new Map<string, Successor | undefined>();
  readonly #pods: readonly Pod[];
  readonly #most: number | undefined;
  #waiting: RawPod[] = [];

  constructor(
    readonly ref: ObjectRef,
    member: Pod,
    private readonly reading: Reading,
  ) {
    const { snapshot } = reading;
    const workload = snapshot.workload(ref);
    const owner = workload ?? member.owner;
    this.#most = (ref.kind === 'Deployment' && workload?.desired) || undefined;
    this.#pods = (owner ? snapshot.podsOf(owner) : [member]).filter(isActive);
    if (member.owner && !locate(member.owner))
      this.doubts.push({
        reason: say`Its pods are made by the operator of ${kinded(ref)}, which is not modelled.`,
        about: 'both',
      });
  }

  /** Reads the pods that the scheduler has refused, so that they can take room that comes free. */
  async readWaiting(): Promise<void> {
    const refused = this.#pods.filter((pod) => !pod.nodeName && pod.waitingReason === 'Unschedulable');
    const alike = groupBy(refused, (pod) => (pod.owner?.kind === 'DaemonSet' ? pod.uid : revisionKey(pod)));
    const copies = [...alike.values()].map(async (pods) => {
      const [live] = await Promise.all([
        this.reading.lookup.get<RawPod>(podRef(pods[0])),
        this.reading.specimens.read(pods),
      ]);
      const copy = live.status === 'found' ? copiesOf(live.value) : undefined;
      return copy ? pods.map((pod) => copy(pod, pod.name)) : [];
    });
    this.#waiting = (await Promise.all(copies)).flat();
  }

  async expectToLose(pods: readonly Pod[]): Promise<void> {
    const { specimens, readsTemplates } = this.reading;
    for (const sample of pods.filter((pod, at) => !areAlike(pod, pods[at - 1]))) {
      const key = revisionKey(sample);
      if (this.#successors.has(key)) continue;
      this.#successors.set(key, undefined);
      await this.reading.readSpecimen(sample);
      const live = specimens.of(sample);
      if (!sample.owner) continue;
      const fromTemplate = readsTemplates || sample.owner.kind === 'DaemonSet';
      const successor =
        (fromTemplate && (await successorFromTemplate(sample, this.reading))) || (live && copiesOf(live));
      this.#successors.set(key, successor);
      if (!successor) this.doubts.push({ reason: say`Its pods could not be read.`, about: 'both' });
      else
        await this.reading.expect(this, {
          specimen: successor(sample, sample.name),
          precedent: live,
          isWritten: false,
        });
    }
  }

  start(sandbox: Sandbox): ControllerRun {
    const replace = (pod: Pod) => {
      const name = pod.owner?.kind === 'StatefulSet' ? pod.name : generatedName(pod, sandbox);
      return this.#successors.get(revisionKey(pod))?.(pod, name);
    };
    return placeStandingPods({ pods: this.#pods, replace, haveTwins, most: this.#most }, this.#waiting, sandbox);
  }
}
