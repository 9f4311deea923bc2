import { type Difference, differences, type Path, same, valueAt } from '../model/difference.js';
import type { RawObject } from '../model/raw.js';
import { identityOf, type ObjectRef, refOf } from '../model/reference.js';
import { canonical, counterpartOf, withoutHash } from './compare.js';
import type { Goal } from './goal.js';
import { formatPath, isWithin } from './values.js';

/** What an edit changes besides the fix. */
export interface SideChange {
  readonly object: ObjectRef;
  /** Empty for an object that appears or goes. */
  readonly fields: readonly string[];
}

const idOf = (object: RawObject) => identityOf({ ...refOf(object), name: withoutHash(object.metadata.name) });

function changesBetween(before: readonly RawObject[], after: readonly RawObject[]) {
  const [old, now] = [before, after].map((objects) => new Map(objects.map((object) => [idOf(object), object])));
  return [...new Map([...(old ?? []), ...(now ?? [])])].flatMap(([id, object]) => {
    const [a, b] = [old?.get(id), now?.get(id)];
    const fields = same(a, b) ? [] : differences(canonical(a), canonical(b));
    return fields.length > 0 ? [{ id, object, fields }] : [];
  });
}

/** Labels and annotations that are derived from a value, such as a version or a checksum. */
const isDerived = (path: Path) =>
  path.some((key, index) => key === 'metadata' && /^(labels|annotations)$/.test(String(path[index + 1])));

/** The fix's own change again, where that is harmless: the same image, or an init container that is sized alike. */
function isRepeat({ path, after }: Difference, { fields }: Goal): boolean {
  const inContainer = (of: Path) => of.slice(of.findIndex((key) => /^(initC|c)ontainers$/.test(String(key))) + 2);
  const own = inContainer(path);
  if (own[0] !== 'image' && !(own[0] === 'resources' && path.includes('initContainers'))) return false;
  return fields.some(
    (field) =>
      isWithin(inContainer(field.path), own) &&
      same(canonical(field.after, field.path), valueAt(after, inContainer(field.path).slice(own.length))),
  );
}

/**
 * Compares the renders before and after an edit. Undefined unless the object changed as the goal says; otherwise, what
 * else changed. `again` renders the unedited source once more, which shows what is random, such as a password.
 */
export async function proveEdit(
  goal: Goal,
  before: readonly RawObject[],
  after: readonly RawObject[],
  again: () => Promise<readonly RawObject[]>,
): Promise<SideChange[] | undefined> {
  const result = counterpartOf(goal.rendered, after);
  const reached = ({ path }: Difference) =>
    same(canonical(valueAt(result, path), path), canonical(valueAt(goal.wanted, path), path));
  if (!result || !goal.fields.every(reached)) return undefined;
  const expected = before.map((object) => (object === goal.rendered ? goal.wanted : object));
  const unexpected = changesBetween(expected, after);
  if (unexpected.length === 0) return [];
  const random = changesBetween(before, await again());
  const isRandom = (id: string, { kind }: RawObject, path: Path) =>
    random.some((other) =>
      // An object with a random name is another one in every render.
      other.fields.some((field) =>
        path.length === 0
          ? other.object.kind === kind && field.path.length === 0
          : other.id === id && isWithin(path, field.path),
      ),
    );
  const changes = unexpected
    .map(({ id, object, fields }) => ({ id, object, fields: fields.filter(({ path }) => !isRandom(id, object, path)) }))
    .filter(({ fields }) => fields.length > 0);
  const own = changes.find(({ id }) => id === idOf(goal.rendered))?.fields ?? [];
  if (!own.every((field) => isDerived(field.path) || isRepeat(field, goal))) return undefined;
  return changes.map(({ object, fields }) => ({
    object: refOf(object),
    fields: fields.map(({ path }) => formatPath(path)).filter(Boolean),
  }));
}
