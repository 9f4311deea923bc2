import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { LimitRange, RawPod } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { kinded, list, plain, say } from '../../../model/text.js';
import { resourceWords } from '../../node-report/room.js';
import { editObject } from '../../proposals/proposal.js';
import type { Author, AuthorFinder } from './author.js';
import { amountIn, isSameValue, type PodField } from './pod-fields.js';

/** The LimitRanger plugin leaves a record such as "cpu, memory request for container web; cpu limit for container web". */
function wasDefaulted(pod: RawPod, { section, key, container }: PodField): boolean {
  const record = labelOf(pod.metadata.annotations, 'kubernetes.io/limit-ranger') ?? '';
  return [...record.matchAll(/([^:;]+) request for (?:init )?container ([\w-]+)/g)].some(
    ([, resources = '', name]) =>
      section === 'requests' && name === container && resources.trim().split(', ').includes(key),
  );
}

const containerRule = (range: LimitRange) => range.spec?.limits.find(({ type }) => type === 'Container');

function defaultOf(range: LimitRange, resource: string): string | undefined {
  const { min, max, default: limit, defaultRequest } = containerRule(range) ?? {};
  return { ...min, ...max, ...limit, ...defaultRequest }[resource];
}

function authorOf(range: LimitRange | undefined, wrote: Author['wrote']): Author {
  const name = range ? kinded(range) : plain('a LimitRange');
  return {
    name,
    root: range && refOf(range),
    yields: true,
    wrote,
    change(wanted) {
      if (!range || wanted.some(({ value }) => value === undefined)) return undefined;
      // One default serves every container, so the smallest value is written last.
      const values = wanted.toSorted((a, b) => Number(amountIn(b) - amountIn(a))).map(({ key, value }) => [key, value]);
      const edit = editObject<LimitRange>(refOf(range), (object) => {
        const rule = containerRule(object);
        if (rule) rule.defaultRequest = { ...rule.defaultRequest, ...Object.fromEntries(values) };
      });
      return {
        changes: [edit],
        warnings: [say`It applies to every new container in the namespace that sets no request.`],
      };
    },
    advise: (fields) =>
      say`Lower the default ${list([...new Set(fields.map(({ key }) => key))].map(resourceWords))} request in ${name}`,
  };
}

export const limitRangeAuthors: AuthorFinder = async ({ pod, namespace, lookup }, suspects) => {
  const isDefault = (field: PodField) => wasDefaulted(pod, field);
  if (!suspects.some(isDefault)) return [];
  const ranges = found(await lookup.list<LimitRange>({ apiVersion: 'v1', kind: 'LimitRange', namespace })) ?? [];
  const supplies = (range: LimitRange) => (field: PodField) =>
    isDefault(field) && isSameValue(field, defaultOf(range, field.key));
  // The default may have changed since the pod was made.
  const likeliest = ranges.find((range) => suspects.some((field) => isDefault(field) && defaultOf(range, field.key)));
  return [...ranges.map((range) => authorOf(range, supplies(range))), authorOf(likeliest, isDefault)];
};
