import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { RawObject } from '../model/raw.js';
import { identityOf, refOf } from '../model/reference.js';
import type { DeploymentSource, ObjectChange, Origin } from '../model/source.js';
import { kinded, list, NOTHING, plain, say, type Text } from '../model/text.js';
import type { Build } from './build.js';
import { counterpartOf, driftOf } from './compare.js';
import { discoverBuild } from './discovery/discover.js';
import { Draft } from './draft.js';
import { GitOpsError, orRefusal } from './error.js';
import { type Goal, goalOf } from './goal.js';
import { type Proven, RenderingJudge, together } from './judge.js';
import { changedKeys } from './manifests.js';
import { openBuild } from './open-build.js';
import type { SideChange } from './proof.js';
import { formatPath } from './values.js';
import type { Checkout } from './workspace/checkout.js';
import type { Workspace } from './workspace/workspace.js';

const MAX_DEPTH = 4;

export interface FileEdit {
  /** From the repository's root. */
  readonly path: string;
  readonly text: string;
  /** The keys that change, such as `controller.nodeSelector.pool`. */
  readonly keys: readonly string[];
}

/** An edit to one repository that has been shown, by rendering, to make a fix. */
export interface SourceEdit {
  readonly checkout: Checkout;
  readonly files: readonly FileEdit[];
  /** As `git diff` would print it. */
  readonly diff: string;
  readonly sideChanges: readonly SideChange[];
  /** What a reviewer should know, the side changes first. */
  readonly notes: readonly Text[];
}

interface Located {
  readonly build: Build;
  readonly objects: RawObject[];
  readonly rendered: RawObject;
  readonly notes: readonly Text[];
  readonly source?: DeploymentSource;
}

const unseenBy = ({ unseen }: Build) =>
  unseen.length > 0 ? say` The release also takes values from ${list(unseen)}, which could not be used here.` : NOTHING;

async function renderFor(live: RawObject, build: Build, draft: Draft) {
  const objects = await orRefusal(() => build.render(draft));
  if (objects instanceof GitOpsError)
    throw build.unseen.length > 0 ? new GitOpsError(say`${objects.text}${unseenBy(build)}`) : objects;
  const rendered = counterpartOf(live, objects);
  return rendered && { build, objects, rendered };
}

async function locate(live: RawObject, origin: Origin, draft: Draft, workspace: Workspace): Promise<Located> {
  if (origin.obstacle) throw new GitOpsError(origin.obstacle);
  const lacks = (build: Build) =>
    new GitOpsError(
      say`${kinded(live)} is not among the objects that ${build.name} renders to, so Git already differs from the cluster.${unseenBy(build)}`,
    );
  if (origin.sources.length === 0) {
    const { build, note } = await discoverBuild(live, origin, workspace);
    const found = await renderFor(live, build, draft);
    if (!found) throw lacks(build);
    return { ...found, notes: [note] };
  }
  const failures: GitOpsError[] = [];
  const misses: GitOpsError[] = [];
  for (const source of origin.sources.toReversed()) {
    const found = await orRefusal(async () => {
      const build = await openBuild(source, origin.deployer, workspace);
      misses.push(lacks(build));
      return renderFor(live, build, draft);
    });
    if (found instanceof GitOpsError) failures.push(found);
    else if (found)
      return { ...found, source, notes: failures.map(({ text }) => say`A later source was not checked. ${text}`) };
  }
  throw failures[0] ?? misses.at(-1);
}

/** A post-renderer is never run, so one that mentions the field may undo the edit. */
function checkPostRenderers(source: DeploymentSource | undefined, { fields }: Goal): void {
  const text = JSON.stringify(source?.helm?.postRenderers ?? '');
  const names = fields.flatMap(({ path }) =>
    path.filter((key) =>
      /^(nodeSelector|tolerations|affinity|resources|image|topologySpreadConstraints|storageClassName|replicas)$/.test(
        String(key),
      ),
    ),
  );
  const name = names.find((key) => text.includes(String(key)));
  if (name)
    throw new GitOpsError(
      say`A post-renderer of the release sets ${String(name)}, and post-renderers are not run here.`,
    );
}

function notesOn({ build, rendered }: Located, live: RawObject, goal: Goal): Text[] {
  const drift = driftOf({ ...rendered, metadata: undefined, apiVersion: undefined }, live)
    .map(formatPath)
    .filter((field) => !changedKeys(goal).includes(field) && !/\.annotations\b/.test(field));
  return [
    ...(build.unseen.length > 0 ? [say`It was rendered without ${list(build.unseen)}.`] : []),
    ...(drift.length > 0 ? [say`Apart from this, the render differs from ${kinded(live)} in ${list(drift, 3)}.`] : []),
  ];
}

async function trace(change: ObjectChange, draft: Draft, workspace: Workspace, depth: number): Promise<Proven> {
  const live = change.before;
  if (depth > MAX_DEPTH) throw new GitOpsError(say`${kinded(live)} is deployed through too many layers.`);
  const origin = await workspace.providers.originOfObject(live);
  const located = await locate(live, origin, draft, workspace);
  const { build, objects, rendered } = located;
  const goal = goalOf(change, rendered, unseenBy(build));
  if (goal.fields.length === 0) return { draft, sideChanges: [], notes: [] };
  checkPostRenderers(located.source, goal);
  const judge = new RenderingJudge(build, goal, { draft, objects }, (inner, next) =>
    trace(inner, next, workspace, depth + 1),
  );
  await build.propose(goal, draft, judge);
  const caveats = origin.caveat ? [origin.caveat] : [];
  if (judge.best)
    return {
      ...judge.best,
      notes: [...judge.best.notes, ...caveats, ...located.notes, ...notesOn(located, live, goal)],
    };
  const fields = say`${list(changedKeys(goal), 3)} of ${kinded(live)}`;
  if (judge.obstacle) throw new GitOpsError(say`There is no edit for ${fields}. ${judge.obstacle.text}`);
  throw new GitOpsError(
    build.tool === 'helm'
      ? say`No value of ${build.name} makes just this change to ${fields}: the template may hard-code it.${unseenBy(build)}`
      : say`No edit to ${build.name} makes just this change to ${fields}.`,
  );
}

function describe({ object, fields }: SideChange): Text {
  return say`It also changes ${kinded(object)}${fields.length > 0 ? say`, in ${list(fields, 3)}` : plain(', which comes or goes')}.`;
}

function diffOf(path: string, before: string | undefined, after: string): string {
  const from = before === undefined ? '/dev/null' : `a/${path}`;
  return createTwoFilesPatch(from, `b/${path}`, before ?? '', after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}

/** Finds the edit that makes these changes at their source, and proves it. Writes nothing. Throws a GitOpsError if there is none. */
export async function findEdit(changes: readonly ObjectChange[], workspace: Workspace): Promise<SourceEdit> {
  let proven: Proven = { draft: new Draft(), sideChanges: [], notes: [] };
  for (const change of changes) proven = together(proven, await trace(change, proven.draft, workspace, 0));
  const edited = [...proven.draft.files];
  const [checkout, other] = new Set(edited.map(([, file]) => file.checkout));
  if (!checkout) throw new GitOpsError(plain('Git already has this change; the cluster has yet to be synced.'));
  if (other) throw new GitOpsError(plain('This fix would take edits to more than one repository or branch.'));
  const files = edited.map(([file, { text, keys }]) => ({ path: checkout.nameOf(file), text, keys }));
  const generated = files.filter(({ text }) =>
    /^# (Source: \S+\/templates\/|.*\bDO NOT EDIT)/m.test(text.slice(0, 500)),
  );
  // One key may serve several objects of the fix.
  const meant = new Set(changes.slice(1).map(({ before }) => identityOf(refOf(before))));
  const sideChanges = proven.sideChanges.filter(({ object }) => !meant.has(identityOf(object)));
  return {
    checkout,
    files,
    diff: files.map(({ path, text }) => diffOf(path, checkout.textOf(checkout.resolve(path)), text)).join(''),
    sideChanges,
    notes: [
      ...sideChanges.map(describe),
      ...proven.notes,
      ...generated.map(({ path }) => say`${path} looks generated, so the edit may be overwritten.`),
    ],
  };
}
