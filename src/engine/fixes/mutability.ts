import { type Difference, differences, same } from '../../model/difference.js';
import { containersOf, type RawJob, type RawPod } from '../../model/raw.js';
import { controllerOf, refOf } from '../../model/reference.js';
import { kinded, say, type Text } from '../../model/text.js';
import type { Edit } from './plan.js';

const FIRST_WITH_RESIZE = 33;
const FIRST_WITH_MUTABLE_JOB_RESOURCES = 36;

function qualityOfService({ spec }: RawPod): string {
  const sizes = containersOf(spec).flatMap(({ resources }) =>
    ['cpu', 'memory'].map((name) => [resources?.requests?.[name], resources?.limits?.[name]]),
  );
  if (sizes.every(([request, limit]) => !request && !limit)) return 'BestEffort';
  return sizes.every(([request, limit]) => limit && request === limit) ? 'Guaranteed' : 'Burstable';
}

function appendsTolerations({ path, before = [], after }: Difference): boolean {
  return (
    path.join('.') === 'spec.tolerations' &&
    Array.isArray(before) &&
    Array.isArray(after) &&
    same(before, after.slice(0, before.length))
  );
}

/** Whether a change to a pod has to go through its `resize` subresource. */
export function isResize({ before, after }: Edit): boolean {
  if (after.kind !== 'Pod') return false;
  const resizes = ({ path }: Difference) =>
    /^spec\.containers\.\d+\.resources\.\w+\.(cpu|memory)$/.test(path.join('.'));
  return differences(before, after).every(resizes);
}

function canPatchPod(edit: Edit, minor: number): boolean {
  const [before, after] = [edit.before as RawPod, edit.after as RawPod];
  if (!isResize(edit)) return differences(before, after).every(appendsTolerations);
  return minor >= FIRST_WITH_RESIZE && !before.spec.resources && qualityOfService(before) === qualityOfService(after);
}

/** A Job's requests and limits can be changed while it is suspended and none of its pods is left. */
function canPatchJob({ before, after }: Edit, minor: number): boolean {
  const { spec, status } = before as RawJob;
  const hasStopped = status?.conditions?.some(({ type, status }) => type === 'Suspended' && status === 'True');
  if (minor < FIRST_WITH_MUTABLE_JOB_RESOURCES || !spec?.suspend || !hasStopped || status?.active) return false;
  const resources = /^spec\.template\.spec\.(containers|initContainers)\.\d+\.resources(\.(?!claims)|$)/;
  return differences(before, after).every(({ path }) => resources.test(path.join('.')));
}

/** Where a person has to make the change, when a patch cannot; undefined when it can. */
export function whereByHand(edit: Edit, minor: number): Text | undefined {
  const { before } = edit;
  if (before.kind === 'Pod' && controllerOf(before)?.kind === 'Node')
    return say`This is a static pod: make the change in its manifest on the node.`;
  if (differences(before, edit.after).every(({ path }) => path[0] === 'metadata')) return undefined;
  if (before.kind === 'Job' && !canPatchJob(edit, minor)) {
    return say`A Job's template cannot be changed: make the change in its manifest, then delete ${kinded(before)} and create it again.`;
  }
  if (before.kind === 'Pod' && !canPatchPod(edit, minor)) {
    return say`This field of a pod cannot be changed: make the change in its manifest, then delete ${kinded(refOf(before))} and create it again.`;
  }
  return undefined;
}

/** The API server lets some fields be set but never unset, and a volume that has been bound again stays bound. */
export function canBeUndone(edit: Edit): boolean {
  return !['Pod', 'PersistentVolume', 'PersistentVolumeClaim'].includes(edit.before.kind);
}
