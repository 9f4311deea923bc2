import { differences, valueAt } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { identityOf, refOf } from '../../model/reference.js';
import { isInGit, type ObjectChange, type Origin, withoutCredentials } from '../../model/source.js';
import { kinded, list, NOTHING, plain, say, Text } from '../../model/text.js';
import type { Management, Surroundings } from '../facts/management.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Manager, SourceLocation } from '../pipeline/diagnosis.js';
import type { Proposal } from '../proposals/proposal.js';
import { declaredOrigin, managementsOf, originOfObject } from './origin.js';
import { editsOf, type Plan } from './plan.js';

const MAX_DEPTH = 3;

export const MANAGER_NAMES: Record<Manager['tool'], string> = {
  argocd: 'Argo CD',
  flux: 'Flux',
  helm: 'Helm',
  'addon-manager': 'the add-on manager',
  'config-sync': 'Config Sync',
  fleet: 'Fleet',
  other: 'its next deployment',
};

/** The user's own part of a source: the values files, and not the vendor's chart. */
function locationOf({ sources }: Origin): SourceLocation | undefined {
  const files = sources
    .flatMap(({ helm }) => helm?.values ?? [])
    .flatMap((layer) => (layer.type === 'file' ? [layer.file] : []));
  const folders = sources.map(({ at }) => at).filter(isInGit);
  const { repository, revision } = files.at(-1) ?? folders[0] ?? {};
  const own = ({ repository: other }: { repository?: string }) => other === repository;
  const [path, valueFiles] = [folders.find(own)?.path, files.filter(own).map((file) => file.path)];
  if (files.length + folders.length === 0) return undefined;
  return { repository: repository && withoutCredentials(repository), revision, path, valueFiles };
}

function describe({ repository, path, valueFiles }: SourceLocation): Text {
  const at = path ? say` at ${path}` : NOTHING;
  const where = repository ? say`in ${repository}${at}` : say`in its source${at}`;
  return valueFiles.length > 0 ? say`${where}, in ${list(valueFiles, 3, 'or')}` : where;
}

/** A release of a published chart without a values file is changed in its Application or HelmRelease, wherever that is kept. */
async function placeOf(
  management: Partial<Management>,
  surroundings: Surroundings,
  depth = 0,
): Promise<{ place: Text; source?: SourceLocation }> {
  const { origin, deployer, place } = management;
  const source = origin && locationOf(origin);
  const holdsValues = origin?.sources.some(({ helm }) =>
    helm?.values.some((layer) => layer.type === 'inline' && valueAt(layer.field.object, layer.field.path)),
  );
  if (source && (source.valueFiles.length > 0 || !holdsValues || !deployer)) return { place: describe(source), source };
  if (!deployer || depth > MAX_DEPTH) return { place: place ?? plain('in its source') };
  const [parent] = await managementsOf(deployer, surroundings);
  const outer = await placeOf(
    { ...parent, origin: await originOfObject(deployer, surroundings) },
    surroundings,
    depth + 1,
  );
  const values = say`in the values in the ${plain(deployer.kind)} ${deployer.metadata.name}`;
  if (outer.source) return { place: say`${values}, which is kept ${outer.place}`, source: outer.source };
  return { place: source ? say`${values}, or ${describe(source)}` : values, source };
}

async function managerOfOne(
  { before, after }: ObjectChange,
  surroundings: Surroundings,
): Promise<Manager<Text> | undefined> {
  const changes = differences(before, after);
  const managements = (await managementsOf(before, surroundings)).map((each) => ({
    ...each,
    ...each.effectOn(changes),
  }));
  const declared = declaredOrigin(before, surroundings);
  const unmarked = declared && {
    tool: 'other' as const,
    selfHeals: false,
    effect: say`The next deployment of ${kinded(before)} may revert a patch.`,
  };
  const chosen = managements[0] ?? unmarked;
  if (!chosen) return undefined;
  const { tool, selfHeals, effect } = managements.find((each) => each.selfHeals) ?? chosen;
  const { place, source } = await placeOf(declared ? { origin: declared } : chosen, surroundings);
  return { tool, selfHeals, note: say`${effect} Make the change last ${place}.`, source };
}

/** The tool that will revert a patch to one of these objects; of several, one that does so by itself. */
export async function managerOf(
  changes: readonly ObjectChange[],
  { lookup, options }: CauseContext,
): Promise<Manager<Text> | undefined> {
  const managers = await Promise.all(changes.map((change) => managerOfOne(change, { ...options.origins, lookup })));
  return managers.find((manager) => manager?.selfHeals) ?? managers.find(Boolean);
}

/** The partition that a plan pins serves only the deletion of a pod, which a commit does not do. */
function withoutPinnedPartition({ before, after }: ObjectChange): ObjectChange {
  const strategy = (object: RawObject) => valueAt(object, ['spec', 'updateStrategy']);
  const isPinned =
    before.kind === 'StatefulSet' &&
    !valueAt(strategy(before), ['rollingUpdate']) &&
    valueAt(strategy(after), ['rollingUpdate', 'partition']) === 0;
  const spec = isPinned && { ...Object(valueAt(after, ['spec'])), updateStrategy: strategy(before) };
  return { before, after: spec ? { ...after, ...{ spec } } : after };
}

/** A plan as changes to objects that are kept in Git. An object that is deleted and made again is one that changes. */
export function changesAtSource(plan: Plan): ObjectChange[] {
  const given = plan.proposals.flatMap(({ atSource = [] }) => atSource);
  if (given.length > 0) return given;
  const withVerb = (verb: string) =>
    plan.actions.flatMap((action) => (action.verb === verb && 'object' in action ? [action.object] : []));
  const recreated = withVerb('create').flatMap((created) => {
    const before = withVerb('delete').find((object) => identityOf(refOf(object)) === identityOf(refOf(created)));
    return before ? [{ before, after: { ...before, ...{ spec: valueAt(created, ['spec']) } } }] : [];
  });
  const edits = editsOf(plan).map(withoutPinnedPartition);
  return [...edits.filter(({ before, after }) => differences(before, after).length > 0), ...recreated];
}

/** For a fix that waits for a value: the manager of what an answer would change. */
export async function managerOfQuestion(
  { question }: Proposal,
  context: CauseContext,
): Promise<Manager<Text> | undefined> {
  if (!question) return undefined;
  const sample = question.answer(question.initial);
  const [change] = sample instanceof Text ? [] : sample.changes;
  if (change?.type === 'create' || (change?.type === 'template' && change.of)) return undefined;
  const object = found(await context.lookup.get(change && 'target' in change ? change.target : context.subject));
  return object && managerOf([{ before: object, after: object }], context);
}
