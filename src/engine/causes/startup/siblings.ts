import { found } from '../../../model/lookup.js';
import { type Container, containersOf, type PodTemplate, type RawPod } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { type RawWorkload, templateOf } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import { type Change, editTemplate } from '../../proposals/proposal.js';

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

export function containerNamed({ spec }: PodTemplate, name: string): Container | undefined {
  return containersOf(spec).find((container) => container.name === name);
}

export function editContainer(name: string, edit: (container: Container) => void): Change {
  return editTemplate((template) => {
    const container = containerNamed(template, name);
    if (container) edit(container);
  });
}
