import { differences, fieldOf, isRecord, keysOfEither, type Path, same, valueAt } from '../../../model/difference.js';
import { NANOS_PER_UNIT, tryParseQuantity } from '../../../model/quantity.js';
import { containersOf, type PodSpec, type PodTemplate } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import { sparkSizeWrites } from '../../integrations/index.js';
import { type Generated, likeliest, type OwnerField } from './places.js';

/** A value for a field of the owner; undefined takes the field out. */
export interface Write {
  readonly path: Path;
  readonly value: unknown;
}

/** Undefined where the field was not found. */
type Located = Write[] | undefined;

const lastKey = ({ path }: OwnerField) => path.at(-1);
const scoped = (places: readonly OwnerField[], depth = 1) =>
  places.map((place) => ({ ...place, scope: place.path.slice(0, -depth) }));
const asQuantity = (value: unknown) =>
  typeof value === 'string' || typeof value === 'number' ? tryParseQuantity(value) : undefined;

/** The pod specs that the owner holds whole, as a Rollout does. */
function embeddedSpecs({ places, pod }: Generated): OwnerField[] {
  const isOurs = (item: unknown) => containerIn(pod.spec, String(fieldOf(item, 'name'))) !== undefined;
  return places.filter(({ path, value }) => {
    const containers = fieldOf(value, 'containers');
    return path.length > 1 && path.at(-1) === 'spec' && Array.isArray(containers) && containers.some(isOurs);
  });
}

/** Operators add labels, tolerations and defaults of their own, so the owner's value need only be a part of the pod's. */
function isPartOf(part: unknown, whole: unknown): boolean {
  if (Array.isArray(part))
    return Array.isArray(whole) && part.every((item) => whole.some((other) => isPartOf(item, other)));
  if (isRecord(part))
    return isRecord(whole) && Object.keys(part).every((key) => isPartOf(part[key], fieldOf(whole, key)));
  return part === whole;
}

/** `own` with the change made to it; undefined if what has to go is not in it. */
function withChange(own: unknown, before: unknown, after: unknown): { value: unknown } | undefined {
  if (same(own, before)) return { value: after };
  if (Array.isArray(before)) {
    const [mine = [], next = []] = [own, after] as (unknown[] | undefined)[];
    const gone = before.filter((item) => !next.some((kept) => same(item, kept)));
    if (!gone.every((item) => mine.some((each) => isPartOf(each, item)))) return undefined;
    const added = next.filter((item) => !before.some((old) => same(item, old)));
    return { value: [...mine.filter((each) => !gone.some((item) => isPartOf(each, item))), ...added] };
  }
  if (!isRecord(before)) return undefined;
  const value: Record<string, unknown> = { ...(own as object) };
  for (const key of keysOfEither(before, (after ?? {}) as object)) {
    if (same(fieldOf(before, key), fieldOf(after, key))) continue;
    const changed = withChange(fieldOf(own, key), fieldOf(before, key), fieldOf(after, key));
    if (!changed) return undefined;
    value[key] = changed.value;
  }
  return { value };
}

/** A field of the pod spec that operators take over under its own name, such as `tolerations`. */
function locateField(field: Path, before: unknown, after: unknown, generated: Generated): Located {
  const name = field.at(-1);
  const inSpecs = embeddedSpecs(generated).map(({ path, value }) => ({
    path: [...path, ...field],
    value: valueAt(value, field),
  }));
  const named = generated.places.filter((place) => lastKey(place) === name && !place.path.includes('retryStrategy'));
  const places = new Map([...inSpecs, ...named].map((place) => [place.path.join('/'), place]));
  const candidates = scoped([...places.values()]).flatMap((place) => {
    const changed =
      (place.value === undefined || isPartOf(place.value, before)) && withChange(place.value, before, after);
    return changed ? [{ ...place, changed }] : [];
  });
  const holders = candidates.filter(({ value }) => Object.keys(value ?? {}).length > 0);
  const place =
    likeliest(holders, generated, { holdsValue: true }) ?? likeliest(candidates, generated, { holdsValue: false });
  return place && [{ path: place.path, value: place.changed.value }];
}

const SOFTER = new Map<unknown, string>([
  ['required', 'preferred'],
  ['hard', 'soft'],
]);

/** Some operators write the anti-affinity themselves, and have a switch for how strict it is. */
function locateSoftening(before: unknown, after: unknown, generated: Generated): Located {
  const required = (rules: unknown) => fieldOf(rules, 'requiredDuringSchedulingIgnoredDuringExecution');
  if (!required(before) || required(after)) return undefined;
  const switches = generated.places.filter(
    (place) => /anti.?affinity/i.test(place.path.join()) && SOFTER.has(place.value),
  );
  const place = likeliest(scoped(switches), generated, { holdsValue: true });
  return place && [{ path: place.path, value: SOFTER.get(place.value) }];
}

/** Names, keys and other words that the operator copies from a field of its own. */
function locateWords(before: unknown, after: unknown, generated: Generated): Located {
  const writes = differences(before, after).map((change) => {
    if (typeof change.before !== 'string' || typeof change.after !== 'string') return undefined;
    const holders = generated.places.filter((place) => place.value === change.before);
    const namesakes = holders.filter((place) => lastKey(place) === change.path.at(-1));
    const isName = (place: OwnerField) => /(name|secret|configMap|claim|key|class)s?$/i.test(String(lastKey(place)));
    const place = likeliest(scoped(namesakes.length > 0 ? namesakes : holders.filter(isName)), generated, {
      holdsValue: true,
    });
    return place && { path: place.path, value: change.after };
  });
  return writes.every((write) => write !== undefined) ? writes : undefined;
}

interface Quantity {
  readonly container: string;
  readonly section: 'requests' | 'limits';
  readonly resource: string;
  readonly value: string | undefined;
}

/** A request or limit that stands in a `requests` or `limits` map, or would. */
function locateInResources({ container, section, resource, value }: Quantity, generated: Generated): Located {
  const live = containerIn(generated.pod.spec, container)?.resources;
  const maps = generated.places.filter(
    (place) => /resources$/i.test(String(lastKey(place))) && !/volume|storage|pvc/i.test(place.path.join()),
  );
  const holds = (own: Quantity['section']) => (place: OwnerField) => {
    const written = asQuantity(valueAt(place.value, [own, resource]));
    return written !== undefined && written === asQuantity(live?.[own]?.[resource]);
  };
  const isUnset = (place: OwnerField) => valueAt(place.value, [section, resource]) === undefined;
  const own = maps.filter(holds(section));
  const beside = maps.filter(isUnset).filter(holds(section === 'requests' ? 'limits' : 'requests'));
  const inSpecs = embeddedSpecs(generated).flatMap(({ path, value: spec }) => {
    const index = (spec as PodSpec).containers.findIndex(({ name }) => name === container);
    const resources = {
      path: [...path, 'containers', index, 'resources'],
      value: valueAt(spec, ['containers', index, 'resources']),
    };
    return index < 0 ? [] : [resources];
  });
  const isMain = generated.pod.spec.containers[0]?.name === container || containersOf(generated.pod.spec).length === 1;
  const open = (inSpecs.length > 0 ? inSpecs : isMain ? maps : []).filter(isUnset);
  const place =
    own.length + beside.length > 0
      ? likeliest(scoped(own.length > 0 ? own : beside), generated, { container, holdsValue: true })
      : likeliest(scoped(open), generated, { container, holdsValue: false });
  return place && [{ path: [...place.path, section, resource], value }];
}

/** A size with a field of its own, as in `taskManager.resource.cpu: 2`. */
function locateSize({ container, section, resource, value }: Quantity, generated: Generated): Located {
  const live = asQuantity(containerIn(generated.pod.spec, container)?.resources?.[section]?.[resource]);
  const key = new RegExp(`^${resource}(${section.slice(0, -1)}s?)?$`, 'i');
  const holders = generated.places.filter(
    (place) =>
      key.test(String(lastKey(place))) &&
      !/^(requests|limits)$/.test(String(place.path.at(-2))) &&
      live !== undefined &&
      asQuantity(place.value) === live,
  );
  const place = likeliest(scoped(holders), generated, { container, holdsValue: true });
  if (!place || value === undefined) return undefined;
  const number = Number(asQuantity(value)) / Number(NANOS_PER_UNIT);
  if (typeof place.value !== 'number') return [{ path: place.path, value }];
  return Number.isInteger(number) || place.schema?.type === 'number'
    ? [{ path: place.path, value: number }]
    : undefined;
}

function quantityChanges(before: PodSpec, after: PodSpec): Quantity[] {
  return containersOf(after).flatMap(({ name, resources }) =>
    (['requests', 'limits'] as const).flatMap((section) => {
      const [old = {}, next = {}] = [containerIn(before, name)?.resources?.[section], resources?.[section]];
      return keysOfEither(old, next)
        .filter((resource) => old[resource] !== next[resource])
        .map((resource) => ({ container: name, section, resource, value: next[resource] }));
    }),
  );
}

const WHOLE_FIELDS: readonly Path[] = [
  ['nodeSelector'],
  ['tolerations'],
  ['topologySpreadConstraints'],
  ['priorityClassName'],
  ['schedulerName'],
  ['imagePullSecrets'],
  ['affinity', 'nodeAffinity'],
  ['affinity', 'podAffinity'],
  ['affinity', 'podAntiAffinity'],
];

/** The template without what is located field by field. */
function restOf({ metadata, spec }: PodTemplate): unknown {
  const sizeless = (containers: PodSpec['containers'] = []) =>
    containers.map((each) => ({ ...each, resources: undefined }));
  const whole = Object.fromEntries(WHOLE_FIELDS.map(([key]) => [key, undefined]));
  return {
    metadata,
    spec: { ...spec, ...whole, containers: sizeless(spec.containers), initContainers: sizeless(spec.initContainers) },
  };
}

/** The writes to an owner that make its operator change a template so. Undefined unless every change has its field. */
export function locateChanges(before: PodTemplate, after: PodTemplate, generated: Generated): Located {
  const fields = WHOLE_FIELDS.map((field) => {
    const [old, next] = [valueAt(before.spec, field), valueAt(after.spec, field)];
    if (same(old, next)) return [];
    return (
      locateField(field, old, next, generated) ??
      locateSoftening(old, next, generated) ??
      (field[0] === 'nodeSelector' ? undefined : locateWords(old, next, generated))
    );
  });
  const sizes = quantityChanges(before.spec, after.spec).map(
    (quantity) =>
      sparkSizeWrites(quantity, generated) ?? locateSize(quantity, generated) ?? locateInResources(quantity, generated),
  );
  const located = [...fields, ...sizes, locateWords(restOf(before), restOf(after), generated)];
  return located.every((writes) => writes !== undefined) ? located.flat() : undefined;
}
