import { found } from '../../model/lookup.js';
import type { Container, PodSpec, PodTemplate, RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { containerIn } from '../../model/requests.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { memoize } from '../../util/memo.js';
import type { CauseContext } from '../pipeline/context.js';
import { revisionOfPod } from './revisions.js';

/** The newest ready pod of the same workload: proof of a configuration that works. */
export async function readySibling({ snapshot, lookup, workload, record }: CauseContext): Promise<RawPod | undefined> {
  const ready = workload ? snapshot.podsOf(workload).filter((pod) => pod.ready && pod.uid !== record.uid) : [];
  const newest = ready.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  return newest && found(await lookup.get<RawPod>(podRef(newest)));
}

async function wholeWorkload({ lookup, workload }: CauseContext): Promise<RawWorkload | undefined> {
  return workload && found(await lookup.get<RawWorkload>(workload));
}

/** What the author wrote, without what admission and the scheduler added to the pod. */
export async function authoredTemplate(context: CauseContext): Promise<PodTemplate | undefined> {
  const workload = await wholeWorkload(context);
  return workload && templateOf(workload);
}

const MESH_SIDECARS = ['istio-proxy', 'istio-init', 'istio-validation', 'linkerd-proxy', 'linkerd-init'];

/** What the pod's author wrote, before defaults and webhooks added to it. */
export interface Authored {
  /** Undefined for a bare pod, or where the template could not be read. */
  readonly spec: PodSpec | undefined;
  /** Whether a webhook added the container, so that no change to the template's containers reaches it. */
  isInjected(container: Container): boolean;
}

export const authoredOf = memoize(async ({ record, workload, snapshot, lookup }: CauseContext): Promise<Authored> => {
  const revision = await revisionOfPod(record, snapshot, lookup);
  const owner = !revision && workload ? found(await lookup.get<RawWorkload>(workload)) : undefined;
  const spec = (revision?.template ?? (owner && templateOf(owner)))?.spec;
  return { spec, isInjected: ({ name }) => (spec ? !containerIn(spec, name) : MESH_SIDECARS.includes(name)) };
});
