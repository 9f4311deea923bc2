import { z } from 'zod';
import { kinded, say } from '../../../model/text.js';
import { type AuthorFinder, selectsBy } from '../../facts/authors/author.js';
import { annotationOf, parseLabels, selectorAnnotationAuthor } from '../../facts/authors/namespace-defaults.js';
import { readAs } from '../../facts/source-location.js';

const PROJECT_SELECTOR = 'openshift.io/node-selector';
const SCHEDULER = { apiVersion: 'config.openshift.io/*', kind: 'Scheduler', name: 'cluster' };

const Scheduler = z.object({ spec: z.object({ defaultNodeSelector: z.string() }) });

/** A project's node selector, or the cluster's where the project has none, not even an empty one. */
export const openShiftAuthors: AuthorFinder = async (context, suspects) => {
  if (annotationOf(context, PROJECT_SELECTOR) !== undefined)
    return [selectorAnnotationAuthor(context, PROJECT_SELECTOR)];
  const isOpenShift = Object.keys(context.pod.metadata.annotations ?? {}).some((key) =>
    key.startsWith('openshift.io/'),
  );
  if (!isOpenShift || !suspects.some(({ section }) => section === 'nodeSelector')) return [];
  const labels = parseLabels((await readAs(Scheduler, SCHEDULER, context.lookup))?.spec.defaultNodeSelector);
  return [
    {
      name: say`OpenShift's ${kinded(SCHEDULER)}`,
      root: SCHEDULER,
      wrote: (field) => selectsBy(labels, field),
      advise: () =>
        say`Change ${'spec.defaultNodeSelector'} in ${kinded(SCHEDULER)}, or give the namespace a selector of its own with the annotation ${PROJECT_SELECTOR}`,
    },
  ];
};
