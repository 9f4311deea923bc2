import { dirname } from 'node:path';
import { fieldOf, valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import type { DeploymentSource, Origin } from '../../model/source.js';
import { say, type Text } from '../../model/text.js';
import type { Build, Judge } from '../build.js';
import { Transfer } from '../compare.js';
import type { Draft } from '../draft.js';
import { GitOpsError, orRefusal } from '../error.js';
import { type Goal, goalOf } from '../goal.js';
import type { HelmBuild } from '../helm/build.js';
import { ALIAS_POLICIES, changedKeys, manifestFilesAt } from '../manifests.js';
import { listAt } from '../values.js';
import { type Checkout, isFolder, isInside } from '../workspace/checkout.js';
import { sharedNote } from '../workspace/users.js';
import type { Workspace } from '../workspace/workspace.js';
import { documentsIn, manifestsIn } from '../yaml/read.js';
import { chartsOf } from './charts.js';
import {
  type EditAttempt,
  editsOfDocument,
  editsOfOperations,
  editsOfTransformers,
  mayDescribe,
  newPatches,
} from './edits.js';
import { documentsOfFile, type Editable, inlinePatchesOf, placeOfField, placeWithin } from './places.js';
import { KustomizeRenderer, type Overlay } from './renderer.js';
import { overlaySharing, type Sharing } from './sharing.js';
import { kustomizationIn, type NamedPath, type PathRole, treeOf } from './tree.js';
import { editsOfVariables } from './variables.js';

/** A kustomization. Only what belongs to this overlay is edited; anything else is patched from here. */
class KustomizeBuild implements Build {
  readonly tool = 'kustomize';
  readonly unseen = [];
  readonly name: Text;
  readonly #renderer: KustomizeRenderer;

  constructor(
    private readonly overlay: Overlay,
    private readonly sharing: Sharing,
    workspace: Workspace,
  ) {
    this.name = say`${overlay.checkout.nameOf(overlay.root)}`;
    this.#renderer = new KustomizeRenderer(overlay, workspace);
  }

  render(draft: Draft): Promise<RawObject[]> {
    return this.#renderer.render(draft);
  }

  async propose(goal: Goal, draft: Draft, judge: Judge): Promise<boolean> {
    const { checkout, root, source, tree } = this.overlay;
    const notes = sharedNote(checkout, root, this.sharing.dependants);
    const tryAll = async (attempts: readonly EditAttempt[]) => {
      for (const attempt of attempts) {
        for (const aliases of ALIAS_POLICIES)
          if ((await judge.attempt(() => attempt(aliases), notes)) === 'exact') return true;
      }
      return false;
    };
    const own = tree.filter(({ file }) => this.sharing.isOwn(file));
    const deployed = source.overlay ? [placeOfField(draft, source.overlay)] : [];
    const settingsIn = (file: string) => documentsOfFile(draft, checkout, file).slice(0, 1);
    const settings = [...deployed, ...own.flatMap(({ file }) => settingsIn(file))];
    const patches = [
      ...settings.flatMap((each) => inlinePatchesOf(each).reverse()),
      ...this.#documents('patch', draft).reverse(),
    ];
    const resources = this.#documents('resource', draft).filter(({ value }) => mayDescribe(value, goal.rendered));
    const merges = patches.filter(({ value }) => mayDescribe(value, goal.rendered, true));
    const documents = [
      ...resources.map((place) => editsOfDocument(place, goal, false)),
      ...merges.map((place) => {
        const edits = editsOfDocument(place, goal, true);
        // A patch that seems to be for another object is only worth a try if it has the old value.
        const isNear =
          mayDescribe(place.value, goal.rendered) ||
          (edits.holds && goal.fields.some(({ before }) => before !== undefined));
        return isNear ? edits : { holds: false, attempts: [] };
      }),
    ];
    const [field] = goal.fields;
    const inPlace = [
      ...settings.flatMap((each) => editsOfTransformers(each, goal)),
      ...patches.flatMap((each) => editsOfOperations(each, goal)),
      ...this.#editsOfData(goal, draft),
      ...documents.filter(({ holds }) => holds).flatMap(({ attempts }) => attempts),
      ...(field ? editsOfVariables(source.variables ?? [], field, draft) : []),
    ];
    if (await tryAll(inPlace)) return true;
    for (const chart of own.flatMap(({ file }) => this.overlay.charts.get(file) ?? [])) {
      if (await proposeInChart(chart, goal, draft, judge)) return true;
    }
    if (await tryAll(documents.filter(({ holds }) => !holds).flatMap(({ attempts }) => attempts))) return true;
    const { names, holders } = this.#definitionOf(goal.rendered, draft);
    const hosts = own.filter(({ file }) => holders.has(dirname(file)) || dirname(file) === root).reverse();
    return tryAll(
      [...hosts.flatMap(({ file }) => settingsIn(file)), ...deployed].flatMap((each) => newPatches(each, goal, names)),
    );
  }

  #files(role: PathRole): string[] {
    const { entries, tree } = this.overlay;
    const references = [...entries, ...tree.toReversed().flatMap((each) => each.references)];
    return references.filter((each) => each.role === role && !isFolder(each.path)).map(({ path }) => path);
  }

  #documents(role: PathRole, draft: Draft): Editable[] {
    return this.#files(role)
      .filter((file) => this.sharing.isOwn(file))
      .flatMap((file) => documentsOfFile(draft, this.overlay.checkout, file))
      .flatMap((place) => [
        place,
        ...listAt(fieldOf(place.value, 'items')).map((_, index) => placeWithin(place, ['items', index])),
      ]);
  }

  /** For a generated ConfigMap, such as one with a release's values: the file that a key is made from. */
  #editsOfData(goal: Goal, draft: Draft): EditAttempt[] {
    const { checkout } = this.overlay;
    const [field] = goal.fields;
    if (goal.rendered.kind !== 'ConfigMap' || !field) return [];
    return this.#files('data')
      .filter((file) => this.sharing.isOwn(file))
      .flatMap((file) => {
        const text = draft.textOf(checkout, file);
        const changed = String(new Transfer().into(text, field.before, field.after));
        return changed === field.after && text !== field.before
          ? []
          : [() => draft.withText(checkout, file, changed, changedKeys(goal))];
      });
  }

  /** What the object is called where it is defined, and the kustomizations that lead there. */
  #definitionOf(object: RawObject, draft: Draft): { names: string[]; holders: Set<string> } {
    const { checkout, tree } = this.overlay;
    const definitions = this.#files('resource').flatMap((file) =>
      manifestsIn(documentsIn(draft.textOf(checkout, file)))
        .filter((manifest) => mayDescribe(manifest.object, object))
        .map((manifest) => ({ file, name: manifest.object.metadata.name })),
    );
    const [longest] = definitions.sort((a, b) => b.name.length - a.name.length);
    const holders = new Set(definitions.filter(({ name }) => name === longest?.name).map(({ file }) => file));
    for (const path of holders) {
      for (const { file, references } of tree)
        if (references.some((each) => each.path === path)) holders.add(dirname(file));
    }
    return { names: longest ? [longest.name] : [], holders };
  }
}

/** The chart's output has yet to be patched and renamed, so the goal is carried over to it. */
async function proposeInChart(chart: HelmBuild, goal: Goal, draft: Draft, judge: Judge): Promise<boolean> {
  const objects = (await chart.render(draft)).filter((object) => mayDescribe(object, goal.rendered));
  const [object] = objects.sort((a, b) => b.metadata.name.length - a.metadata.name.length);
  const inner = object && (await orRefusal(() => goalOf({ before: goal.rendered, after: goal.wanted }, object)));
  return inner !== undefined && !(inner instanceof GitOpsError) && chart.propose(inner, draft, judge);
}

/** Flux makes a kustomization for a folder without one: of its manifests, and of the folders below that have their own. */
async function entriesOf(checkout: Checkout, root: string): Promise<NamedPath[]> {
  if (kustomizationIn(root)) return [{ role: 'resource', path: root }];
  const files = await manifestFilesAt(checkout, root, { recurse: true });
  const folders = [...new Set(files.map((file) => dirname(file)))].filter((folder) => kustomizationIn(folder));
  const isCovered = (path: string) => folders.some((folder) => folder !== path && isInside(path, folder));
  const manifests = files.filter(
    (file) => !isCovered(file) && manifestsIn(documentsIn(checkout.textOf(file))).length > 0,
  );
  return [...folders.filter((folder) => !isCovered(folder)), ...manifests].map((path) => ({ role: 'resource', path }));
}

export async function openKustomization(
  checkout: Checkout,
  root: string,
  source: DeploymentSource,
  deployer: Origin['deployer'],
  workspace: Workspace,
): Promise<Build> {
  const entries = await entriesOf(checkout, root);
  const components = listAt(
    source.overlay && valueAt(source.overlay.object, [...source.overlay.path, 'components']),
  ).map((path): NamedPath => ({ role: 'resource', path: checkout.resolve(String(path), root) }));
  const tree = treeOf(checkout, [...entries, ...components]);
  const charts = new Map<string, HelmBuild[]>();
  for (const each of tree) charts.set(each.file, await chartsOf(each, checkout, workspace));
  const sharing = await overlaySharing(checkout, root, tree, deployer, workspace);
  return new KustomizeBuild({ checkout, root, source, entries, components, tree, charts }, sharing, workspace);
}
