import { differences, fieldOf, isRecord, keysOfEither, type Path, same, valueAt } from '../../model/difference.js';
import { tryParseQuantity } from '../../model/quantity.js';
import { formatTaint } from '../../model/taints.js';
import { join, kinded, list, plain, say, Text } from '../../model/text.js';
import { type FieldChange, fieldChanges, fieldId, isSameValue } from '../facts/authors/pod-fields.js';
import type { CauseContext } from '../pipeline/context.js';
import { intendedChanges } from '../proposals/at-author.js';
import { addedTolerations } from './guard.js';
import { masked } from './mask.js';
import { type Edit, editOf, editsOf, type Plan, templateIn } from './plan.js';

const MAX_LEAVES = 3;
/** Their values are rules, which a cause words better than a list of fields would. */
const RULES = [
  'affinity',
  'nodeAffinity',
  'podAffinity',
  'podAntiAffinity',
  'tolerations',
  'topologySpreadConstraints',
];
const NAMING = ['name', 'containerName'];

interface Leaf {
  readonly path: Path;
  readonly before: unknown;
  readonly after: unknown;
}

function leavesOf(before: unknown, after: unknown, path: Path = []): Leaf[] {
  if (same(before, after)) return [];
  const branches = [before, after].filter((value): value is object => isRecord(value) || Array.isArray(value));
  if (branches.length === 0)
    return before === undefined && NAMING.includes(String(path.at(-1))) ? [] : [{ path, before, after }];
  return keysOfEither(...branches).flatMap((key) =>
    leavesOf(fieldOf(before, key), fieldOf(after, key), [...path, branches.some(Array.isArray) ? Number(key) : key]),
  );
}

/** From the last list on, whose item is named beside it: "`requests.cpu` of `app`". */
function fieldName({ path }: Leaf, { after }: Edit): Text {
  const item = path.findLastIndex((key) => typeof key === 'number');
  const name = NAMING.map((key) => valueAt(after, [...path.slice(0, item + 1), key])).find(Boolean);
  const field = path
    .slice(item + 1)
    .join('.')
    .replace(/^(spec\.(template\.spec\.)?|metadata\.annotations\.)/, '');
  return item >= 0 && typeof name === 'string' ? say`${field} of ${name}` : say`${field}`;
}

function describeLeaf(leaf: Leaf, edit: Edit): Text {
  const field = fieldName(leaf, edit);
  const [before, after] = [leaf.before, leaf.after].map((value) => String(masked(value, leaf.path)));
  if (leaf.after === undefined) return say`remove ${field}`;
  if (leaf.before === undefined) return say`set ${field} to ${after ?? ''}`;
  const [from, to] = [tryParseQuantity(before ?? ''), tryParseQuantity(after ?? '')];
  const verb = from === undefined || to === undefined ? 'change' : to < from ? 'lower' : 'raise';
  return say`${plain(verb)} ${field} from ${before ?? ''} to ${after ?? ''}`;
}

function withFirstLetter({ parts: [first, ...rest] }: Text, change: (letter: string) => string): Text {
  if (typeof first === 'string' && first === '') return withFirstLetter(new Text(rest), change);
  if (typeof first === 'string') return new Text([change(first.charAt(0)) + first.slice(1), ...rest]);
  return new Text(
    first ? ['text' in first ? { ...first, text: withFirstLetter(first.text, change) } : first, ...rest] : [],
  );
}

/** What an edit does, read from the edit alone. Undefined where that takes more than a few plain values. */
function describeEdit(edit: Edit): Text | undefined {
  const leaves = leavesOf(edit.before, edit.after).filter(({ path }) => !path.includes('updateStrategy'));
  const isRule = ({ path }: Leaf) => path.some((key) => RULES.includes(String(key)) && key !== 'affinity');
  const tolerated = addedTolerations(edit).map((toleration) => say`tolerate ${formatTaint(toleration)}`);
  const values = leaves.filter(({ path }) => tolerated.length === 0 || !path.includes('tolerations'));
  if (values.length > MAX_LEAVES || values.some(isRule)) return undefined;
  return list([...values.map((leaf) => describeLeaf(leaf, edit)), ...tolerated]);
}

function joined(titles: readonly Text[]): Text {
  const cased = (title: Text, index: number) =>
    withFirstLetter(title, (letter) => (index === 0 ? letter.toUpperCase() : letter.toLowerCase()));
  return join(titles.map(cased), ', and ');
}

/** Causes word their proposals from the pod. That is the diff only if the template has the pod's values. */
function saysWhatItDoes(plan: Plan, context: CauseContext): boolean {
  const edit = editOf(plan, context.subject);
  const [before, after] = [edit && templateIn(edit.before), edit && templateIn(edit.after)];
  const [first] = plan.proposals;
  if (!before || !after || !first) return true;
  const intended = intendedChanges(
    { ...first, changes: plan.proposals.flatMap(({ changes }) => changes) },
    context.pod,
  );
  const isIntended = (actual: FieldChange) =>
    intended.some(
      (change) =>
        fieldId(change) === fieldId(actual) &&
        isSameValue(change, actual.value) &&
        (actual.before === undefined || isSameValue({ ...change, value: change.before }, actual.before)),
    );
  const isValue = ({ section }: FieldChange) => section === 'requests' || section === 'nodeSelector';
  return fieldChanges(before.spec, after.spec).filter(isValue).every(isIntended);
}

/**
 * `tried` is the plan that was simulated, and `shown` the one whose diff is shown. The proposals' own titles stand only
 * where they describe that very diff; any other title is derived from it.
 */
export function fixTitleOf(tried: Plan, shown: Plan, context: CauseContext): Text {
  const proposed = joined(tried.proposals.map(({ title }) => title));
  const isElsewhere = shown !== tried || tried.proposals.some(({ admits }) => admits);
  if (!isElsewhere && saysWhatItDoes(tried, context)) return proposed;
  const edits = editsOf(shown).filter((edit) =>
    differences(edit.before, edit.after).some(({ path }) => !path.includes('updateStrategy')),
  );
  const derived = edits.map((edit) => {
    const words = describeEdit(edit);
    return words && say`${words} in ${kinded(edit.after)}`;
  });
  if (derived.length > 0 && derived.every((words) => words !== undefined)) return joined(derived);
  const objects = list(edits.map(({ after }) => kinded(after)));
  if (!isElsewhere) return say`Change ${objects} as the diff shows`;
  return shown === tried ? proposed : say`${proposed}, in ${objects}`;
}
