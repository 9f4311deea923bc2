import { found } from '../../../model/lookup.js';
import type { PodSpec } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import type { RawWorkload } from '../../../model/workload.js';
import { memoize } from '../../../util/memo.js';
import { identityOfPod } from '../../admission/identity.js';
import { podFromTemplate } from '../../admission/pod-from-template.js';
import { AUTHORS } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { revisionHashOf, revisionOfPod } from '../revisions.js';
import { revisionOf } from '../rollout.js';
import { authoredOf } from '../template.js';
import type { Author } from './author.js';
import { limitRangeAuthors } from './limit-range.js';
import { namespaceAuthors } from './namespace-defaults.js';
import { type FieldChange, fieldChanges, fieldId, fieldsOf } from './pod-fields.js';
import { runtimeClassAuthors } from './runtime-class.js';

/** A field that the pod's own author did not write. `before` is the template's value. */
export interface AdmittedField extends FieldChange {
  /** Undefined where only the difference from the template shows it. */
  readonly author: Author | undefined;
}

/** Whether the template that we have is the one that the pod was made from, so that a difference is admission's doing. */
async function isOwnTemplate({ record, workload, snapshot, lookup }: CauseContext, object: RawWorkload) {
  const controller = record.owner && snapshot.workload({ ...record.owner, namespace: record.namespace });
  if (!controller || !workload || controller.kind === 'Deployment' || controller.kind === 'CronJob') return false;
  if (controller.kind === 'Job') return controller === workload;
  if (controller.kind === 'ReplicaSet' && workload.kind === 'Deployment') {
    // Saved files may lack the ReplicaSets, which are then made up from today's template.
    return revisionOf(controller) > 0 || snapshot.childrenOf(workload).length === 1;
  }
  if (await revisionOfPod(record, snapshot, lookup)) return true;
  const hash = object.kind === 'StatefulSet' ? revisionHashOf(record) : undefined;
  if (hash) return object.kind === 'StatefulSet' && hash === object.status?.updateRevision;
  return (object.metadata.generation ?? 1) === 1;
}

/** The spec that the pod would have if nothing had touched it at admission. */
async function untouchedSpec(context: CauseContext): Promise<{ spec: PodSpec; isCertain: boolean } | undefined> {
  const { pod, workload, snapshot, lookup } = context;
  const [{ spec }, read] = await Promise.all([authoredOf(context), workload && lookup.get<RawWorkload>(workload)]);
  const object = read && found(read);
  if (!object || !spec?.containers.every(({ name }) => containerIn(pod.spec, name))) return undefined;
  const bare = { snapshot, limitRanges: [], complete: true };
  return {
    spec: podFromTemplate({ metadata: pod.metadata, spec }, identityOfPod(pod, object), bare).spec,
    isCertain: await isOwnTemplate(context, object),
  };
}

/** The fields of an unscheduled pod that were written at admission, each with its author. */
export const admittedFields = memoize(async (context: CauseContext): Promise<AdmittedField[]> => {
  if (context.stage !== 'unscheduled') return [];
  const untouched = await untouchedSpec(context);
  const fields = fieldsOf(context.pod.spec).map((field) => ({ ...field, before: undefined }));
  const suspects = untouched ? fieldChanges(untouched.spec, context.pod.spec) : fields;
  const finders = [
    ...AUTHORS.overruling,
    runtimeClassAuthors,
    namespaceAuthors,
    limitRangeAuthors,
    ...AUTHORS.injecting,
  ];
  const [authors, templateAuthors] = await Promise.all(
    [finders, AUTHORS.ofTemplates].map(async (some) =>
      (await Promise.all(some.map((find) => find(context, suspects)))).flat(),
    ),
  );
  const attribute = (field: FieldChange, among: Author[] = []) => ({
    ...field,
    author: among.find((author) => author.wrote(field)),
  });
  const admitted = [
    ...suspects.map((field) => attribute(field, authors)).filter(({ author }) => author || untouched?.isCertain),
    ...fields.map((field) => attribute(field, templateAuthors)).filter(({ author }) => author),
  ];
  return [...new Map(admitted.map((field) => [fieldId(field), field])).values()];
});
