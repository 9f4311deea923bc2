import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { PodTemplate, RawObject } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { kinded, list, say } from '../../../model/text.js';
import { type Author, type AuthorFinder, selectsBy, withLabels } from '../../facts/authors/author.js';
import { fieldWords } from '../../facts/authors/pod-fields.js';
import { editObject } from '../../proposals/proposal.js';

const API_VERSION = 'kueue.x-k8s.io/*';

interface AdmittedWorkload extends RawObject {
  spec?: { podSets?: { name?: string; template?: PodTemplate }[] };
  status?: { admission?: { podSetAssignments?: { name?: string; flavors?: Record<string, string> }[] } };
}

type Flavor = RawObject & { spec?: { nodeLabels?: Record<string, string> } };

function authorOf(flavor: Flavor, submitted: PodTemplate | undefined): Author {
  const root = refOf(flavor);
  const name = kinded(root);
  const labels = flavor.spec?.nodeLabels;
  return {
    name,
    root,
    wrote: (field) => selectsBy(labels, field) && !selectsBy(submitted?.spec.nodeSelector, field),
    describe: (fields) => say`Kueue added ${list(fields.map(fieldWords), 2)} from ${name} when it admitted the pod.`,
    change: (wanted) => ({
      changes: [
        editObject<Flavor>(root, (object) => {
          object.spec = { ...object.spec, nodeLabels: withLabels(labels, wanted) };
        }),
      ],
      assumption: say`It assumes that Kueue admits the workload to this flavor again once it is resubmitted.`,
      warnings: [say`It applies to every workload that is admitted to this flavor from now on.`],
    }),
    advise: () => say`Correct ${'nodeLabels'} in ${name}, or add a node that has them`,
  };
}

/** Kueue writes a flavor's labels into a Job's template too, so only its Workload shows what was submitted. */
export const flavorAuthors: AuthorFinder = async ({ pod, record, snapshot, lookup, namespace }) => {
  const { labels, annotations } = pod.metadata;
  const isManaged = (owned?: object) => Object.keys(owned ?? {}).some((key) => key.startsWith('kueue.x-k8s.io/'));
  if (!pod.spec.nodeSelector || ![labels, annotations, snapshot.workloadOf(record)?.labels].some(isManaged)) return [];
  const names = [labelOf(annotations, 'kueue.x-k8s.io/workload'), labelOf(labels, 'kueue.x-k8s.io/pod-group-name')];
  const holders = [{ kind: 'Pod', name: record.name }, ...snapshot.ownersOf(record)];
  const workload = found(
    await lookup.list<AdmittedWorkload>({ apiVersion: API_VERSION, kind: 'Workload', namespace }),
  )?.find(
    ({ metadata: { name, ownerReferences = [] } }) =>
      names.includes(name) ||
      ownerReferences.some((owner) => holders.some(({ kind, name }) => kind === owner.kind && name === owner.name)),
  );
  const podSet = labelOf(labels, 'kueue.x-k8s.io/podset');
  const authors = (workload?.status?.admission?.podSetAssignments ?? [])
    .filter(({ name }) => !podSet || name === podSet)
    .flatMap(({ name: set, flavors = {} }) =>
      [...new Set(Object.values(flavors))].map(async (name) => {
        const flavor = found(await lookup.get<Flavor>({ apiVersion: API_VERSION, kind: 'ResourceFlavor', name }));
        return flavor ? [authorOf(flavor, workload?.spec?.podSets?.find((each) => each.name === set)?.template)] : [];
      }),
    );
  return (await Promise.all(authors)).flat();
};
