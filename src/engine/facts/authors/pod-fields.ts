import { fieldOf, same } from '../../../model/difference.js';
import { formatRequirement } from '../../../model/labels.js';
import { parseAmount } from '../../../model/quantity.js';
import { containersOf, type PodSpec, type Toleration } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import { formatTaint } from '../../../model/taints.js';
import { plain, say, type Text } from '../../../model/text.js';
import { amountOf } from '../../node-report/room.js';

/** The smallest part of a pod spec that bears on placement and has one author. */
export interface PodField {
  readonly section:
    | 'nodeSelector'
    | 'affinity'
    | 'tolerations'
    | 'topologySpreadConstraints'
    | 'requests'
    | 'overhead'
    | 'schedulerName';
  /** The label, kind of affinity, tolerated taint, topology key or resource. */
  readonly key: string;
  /** Whose request it is. */
  readonly container?: string;
  /** Undefined for a field that is absent. */
  readonly value: unknown;
}

export interface FieldChange extends PodField {
  readonly before: unknown;
}

export const fieldId = ({ section, container, key }: PodField) => `${section}/${container ?? ''}/${key}`;

export function fieldsOf(spec: PodSpec): PodField[] {
  const entries = (section: PodField['section'], map: object = {}, container?: string) =>
    Object.entries(map).map(([key, value]): PodField => ({ section, key, container, value }));
  const items = <T>(section: PodField['section'], all: readonly T[] = [], keyOf: (item: T) => string) =>
    entries(section, Object.fromEntries(all.map((item) => [keyOf(item), item])));
  return [
    ...entries('nodeSelector', spec.nodeSelector),
    ...entries('affinity', spec.affinity),
    ...items('tolerations', spec.tolerations, formatTaint),
    ...items('topologySpreadConstraints', spec.topologySpreadConstraints, ({ topologyKey }) => topologyKey),
    ...containersOf(spec).flatMap(({ name, resources }) => entries('requests', resources?.requests, name)),
    ...entries('overhead', spec.overhead),
    ...entries('schedulerName', { '': spec.schedulerName || 'default-scheduler' }),
  ].filter(({ value }) => value !== undefined);
}

export const isQuantity = ({ section }: PodField) => section === 'requests' || section === 'overhead';

export const amountIn = ({ key, value }: Pick<PodField, 'key' | 'value'>) => parseAmount(key, String(value ?? 0));

/** The API server rewrites quantities, and fills in a toleration's operator. */
export function isSameValue(field: PodField, other: unknown): boolean {
  if (field.value === undefined || other === undefined) return field.value === other;
  if (isQuantity(field)) return amountIn(field) === amountIn({ key: field.key, value: other });
  return field.section === 'tolerations' || same(field.value, other);
}

export function fieldChanges(from: PodSpec, to: PodSpec): FieldChange[] {
  const byId = (spec: PodSpec) => new Map(fieldsOf(spec).map((field) => [fieldId(field), field]));
  const [old, next] = [byId(from), byId(to)];
  return [...new Map([...old, ...next])]
    .map(([id, field]) => ({ ...field, value: next.get(id)?.value, before: old.get(id)?.value }))
    .filter((change) => !isSameValue(change, change.before));
}

/** Gives the field its value in the spec, or takes it out. */
export function setField(spec: PodSpec, { section, key, container, value }: PodField): void {
  const withEntry = <T extends object>(map: T | undefined) =>
    Object.fromEntries(Object.entries({ ...map, [key]: value }).filter(([, each]) => each !== undefined)) as T;
  const withItem = <T>(all: T[] = [], keyOf: (item: T) => string) => [
    ...all.filter((item) => keyOf(item) !== key),
    ...(value === undefined ? [] : [value as T]),
  ];
  if (section === 'requests') {
    const holder = containerIn(spec, container ?? '');
    if (holder) holder.resources = { ...holder.resources, requests: withEntry(holder.resources?.requests) };
  } else if (section === 'tolerations') spec.tolerations = withItem(spec.tolerations, formatTaint);
  else if (section === 'topologySpreadConstraints') {
    spec[section] = withItem(spec[section], ({ topologyKey }) => topologyKey);
  } else if (section === 'schedulerName') spec.schedulerName = value as string;
  else Object.assign(spec, { [section]: withEntry(spec[section]) });
}

const AFFINITIES = { nodeAffinity: 'node affinity', podAffinity: 'pod affinity', podAntiAffinity: 'anti-affinity' };

export const labelIn = ({ key, value }: PodField) =>
  formatRequirement({ key, operator: 'In', values: [String(value)] });

/** "the node selector `pool=a`", "a request of 2 CPU for container `app`". */
export function fieldWords(field: PodField): Text {
  const { section, key, container = '', value } = field;
  switch (section) {
    case 'nodeSelector':
      return say`the node selector ${labelIn(field)}`;
    case 'affinity':
      return say`the ${plain(String(fieldOf(AFFINITIES, key) ?? 'affinity'))}`;
    case 'tolerations':
      return say`the toleration ${formatTaint(value as Toleration)}`;
    case 'topologySpreadConstraints':
      return say`the spread over ${key}`;
    case 'requests':
      return say`the request of ${amountOf(key, amountIn(field))} for container ${container}`;
    case 'overhead':
      return say`the overhead of ${amountOf(key, amountIn(field))}`;
    case 'schedulerName':
      return say`the scheduler ${String(value)}`;
  }
}
