import { found } from '../../../model/lookup.js';
import { type Container, containersOf, type PodSpec } from '../../../model/raw.js';
import { type RawWorkload, templateOf } from '../../../model/workload.js';
import { memoize } from '../../../util/memo.js';
import { revisionOfPod } from '../../facts/revisions.js';
import type { CauseContext } from '../../pipeline/context.js';

const MESH_SIDECARS = ['istio-proxy', 'istio-init', 'istio-validation', 'linkerd-proxy', 'linkerd-init'];

export function containerIn(spec: PodSpec | undefined, name: string): Container | undefined {
  return spec && containersOf(spec).find((container) => container.name === name);
}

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
