import { dirname, join } from 'node:path';
import type { Origin } from '../../model/source.js';
import { say, type Text } from '../../model/text.js';
import { type Checkout, isInside } from '../workspace/checkout.js';
import { contentsOf } from '../workspace/contents.js';
import { deployedFrom, otherUsersOf } from '../workspace/users.js';
import type { Workspace } from '../workspace/workspace.js';
import { documentsIn } from '../yaml/read.js';
import { type Kustomization, pathsNamedIn } from './tree.js';

const BASE_NAMES = /(^|\/)_?(bases?|common|shared|components)(\/|$)/;

/** For each kustomization's folder in a checkout, the folders and files that it names. */
export async function inclusionsIn(checkout: Checkout): Promise<Map<string, string[]>> {
  const { kustomizations, texts } = await contentsOf(checkout);
  return new Map(
    kustomizations.map((file) => [
      dirname(file),
      pathsNamedIn(documentsIn(texts.get(file))[0]).map(({ path }) => join(dirname(file), path).replace(/[\\/]$/, '')),
    ]),
  );
}

export interface Sharing {
  /** Whether a file belongs to this overlay alone. */
  isOwn(file: string): boolean;
  /** Who builds on the overlay itself, and so gets any change to it. */
  readonly dependants: readonly Text[];
}

export async function overlaySharing(
  checkout: Checkout,
  root: string,
  tree: readonly Kustomization[],
  deployer: Origin['deployer'],
  workspace: Workspace,
): Promise<Sharing> {
  const inclusions = await inclusionsIn(checkout);
  const ours = new Set([root, ...tree.map(({ file }) => dirname(file))]);
  const reach = (starts: string[]) => {
    const reached = new Set(starts);
    for (const path of reached) if (path !== root) for (const next of inclusions.get(path) ?? []) reached.add(next);
    return reached;
  };
  const deployed = (await deployedFrom(checkout, workspace)).flatMap(({ paths }) => paths);
  const others = [...inclusions.keys()].filter((folder) => !ours.has(folder));
  const shared = reach([...others, ...deployed]);
  // What is called a base is meant to be shared, even while one overlay uses it.
  const isBase = (file: string) =>
    BASE_NAMES.test(isInside(file, root) ? dirname(file.slice(root.length + 1)) : checkout.nameOf(dirname(file)));
  const isShared = (file: string) => shared.has(file) || (dirname(file) !== root && shared.has(dirname(file)));
  return {
    isOwn: (file) => !isShared(file) && !isBase(file),
    dependants: [
      ...others.filter((folder) => reach([folder]).has(root)).map((folder) => say`${checkout.nameOf(folder)}`),
      ...(await otherUsersOf(checkout, root, deployer, workspace)),
    ],
  };
}
