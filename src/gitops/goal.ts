import {
  type Difference,
  differences,
  fieldOf,
  isRecord,
  keysOfEither,
  type Path,
  valueAt,
} from '../model/difference.js';
import type { RawObject } from '../model/raw.js';
import type { ObjectChange } from '../model/source.js';
import { kinded, NOTHING, plain, say, type Text } from '../model/text.js';
import { alike, Transfer } from './compare.js';
import { GitOpsError } from './error.js';
import { formatPath, isBlank, isCollection, listAt, withValue } from './values.js';

/** A change to a live object, carried over to the object as its source renders it. */
export interface Goal {
  readonly rendered: RawObject;
  readonly wanted: RawObject;
  /** Each is one scalar, or one list that changes its length. */
  readonly fields: readonly Difference[];
}

/** What the API server fills in where a manifest says nothing. */
const DEFAULTS: [field: RegExp, value: RegExp][] = [
  [/\.schedulerName$/, /^default-scheduler$/],
  [/\.imagePullPolicy$/, /^(Always|IfNotPresent)$/],
  [/^spec\.replicas$/, /^1$/],
  [/^spec\.(strategy|updateStrategy)\.type$/, /^RollingUpdate$/],
  [/^spec\.(strategy|updateStrategy)\.rollingUpdate\.\w+$/, /^(25%|0|1)$/],
];

function isDefault({ path, before, after: inGit }: Difference, live: RawObject): boolean {
  if (!isBlank(inGit)) return false;
  const field = formatPath(path);
  if (live.kind === 'PersistentVolumeClaim') return field === 'spec.storageClassName';
  // A pod's absent request is copied from its limit.
  if (live.kind === 'Pod' && path.at(-2) === 'requests')
    return alike(before, valueAt(live, path.with(-2, 'limits')), path);
  return DEFAULTS.some(([name, value]) => name.test(field) && value.test(String(before)));
}

/** Admission gives every pod two tolerations that are in no manifest. */
function asAuthored(object: RawObject): RawObject {
  if (object.kind !== 'Pod') return object;
  const own = listAt(valueAt(object, ['spec', 'tolerations'])).filter(
    (toleration) =>
      !/^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(String(fieldOf(toleration, 'key'))) ||
      fieldOf(toleration, 'tolerationSeconds') !== 300,
  );
  return withValue(object, ['spec', 'tolerations'], own) as RawObject;
}

function fieldsOf(before: unknown, after: unknown, path: Path = []): Difference[] {
  return differences(before, after, path).flatMap((change) => {
    const [from, to] = [change.before ?? {}, change.after ?? {}];
    if (alike(change.before, change.after, change.path)) return [];
    if (!isRecord(from) || !isRecord(to) || keysOfEither(from, to).length === 0) return [change];
    return fieldsOf(from, to, change.path);
  });
}

/** Environment values and the like may be secret, so only those that place a pod are shown. */
function shown(value: unknown, path: Path): Text {
  if (isBlank(value)) return plain('unset');
  const isPlain = !path.some((key) => /^(env|args|command|annotations|data|values|parameters)$/.test(String(key)));
  return isPlain && !isCollection(value) ? say`${String(value)}` : plain('set');
}

/** `hint` adds a likely reason for a difference between Git and the cluster. */
export function goalOf(change: ObjectChange, rendered: RawObject, hint: Text = NOTHING): Goal {
  const [before, after] = [asAuthored(change.before), asAuthored(change.after)];
  const transfer = new Transfer();
  const wanted = transfer.into(rendered, before, after) as RawObject;
  const fields = fieldsOf(rendered, wanted);
  const conflict = transfer.conflicts.find((each) => !isDefault(each, before));
  if (conflict && fields.length > 0) {
    const [inGit, live] = [shown(conflict.after, conflict.path), shown(conflict.before, conflict.path)];
    const values =
      inGit.parts.join() === 'set' && live.parts.join() === 'set'
        ? NOTHING
        : say`: it is ${inGit} there, and ${live} in the cluster`;
    throw new GitOpsError(
      say`Git already differs from the cluster in ${formatPath(conflict.path)} of ${kinded(before)}${values}.${hint}`,
    );
  }
  return { rendered, wanted, fields };
}
