import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import type { RawObject, Toleration } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { formatTaint } from '../../../model/taints.js';
import { kinded, list, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editObject } from '../../proposals/proposal.js';
import { type Author, type AuthorFinder, selectsBy, withLabels } from './author.js';
import { fieldWords, type PodField } from './pod-fields.js';

const NODE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';
const TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';

/** From `a=b, c=d`. */
export function parseLabels(text = ''): Record<string, string> {
  const pairs = text.split(',').map((pair) => pair.split('=').map((word) => word.trim()));
  return Object.fromEntries(pairs.filter((pair) => pair.length === 2));
}

export function annotationOf({ snapshot, namespace }: CauseContext, key: string): string | undefined {
  return labelOf(snapshot.tables.namespaces.get(namespace)?.annotations, key);
}

function annotationAuthor({ namespace }: CauseContext, annotation: string) {
  const root: ObjectRef = { apiVersion: 'v1', kind: 'Namespace', name: namespace };
  const name = kinded(root);
  return {
    name,
    root,
    describe: (fields: readonly PodField[]) =>
      say`${name} adds ${list(fields.map(fieldWords), 2)} to all its pods, through its annotation ${annotation}.`,
    advise: () => say`Change the annotation ${annotation} of ${name}`,
    rewrite: (value: string) => ({
      changes: [
        editObject<RawObject>(root, ({ metadata }) =>
          Object.assign(metadata.annotations ?? {}, { [annotation]: value }),
        ),
      ],
      warnings: [say`It applies to every new pod in the namespace.`],
    }),
  };
}

/** An annotation of the pod's namespace that holds a default node selector. */
export function selectorAnnotationAuthor(context: CauseContext, annotation: string): Author {
  const labels = parseLabels(annotationOf(context, annotation));
  const author = annotationAuthor(context, annotation);
  return {
    ...author,
    wrote: (field) => selectsBy(labels, field),
    change: (wanted) =>
      author.rewrite(
        Object.entries(withLabels(labels, wanted))
          .map((pair) => pair.join('='))
          .join(),
      ),
  };
}

const Tolerations = z.array(z.looseObject({}));

function parseTolerations(text = '[]'): Toleration[] {
  try {
    return Tolerations.parse(JSON.parse(text));
  } catch {
    return [];
  }
}

function tolerationsAuthor(context: CauseContext): Author {
  const tolerations = parseTolerations(annotationOf(context, TOLERATIONS));
  const author = annotationAuthor(context, TOLERATIONS);
  return {
    ...author,
    wrote: ({ section, key }) => section === 'tolerations' && tolerations.some((each) => formatTaint(each) === key),
    change: (wanted) =>
      author.rewrite(
        JSON.stringify([
          ...tolerations.filter((each) => !wanted.some(({ key }) => key === formatTaint(each))),
          ...wanted.flatMap(({ value }) => value ?? []),
        ]),
      ),
  };
}

/** The PodNodeSelector and PodTolerationRestriction admission plugins. */
export const namespaceAuthors: AuthorFinder = (context) => [
  selectorAnnotationAuthor(context, NODE_SELECTOR),
  tolerationsAuthor(context),
];
