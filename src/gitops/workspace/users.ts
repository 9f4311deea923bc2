import type { RawObject } from '../../model/raw.js';
import { isInGit, type Origin, type Source } from '../../model/source.js';
import { list, plain, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import { orRefusal } from '../error.js';
import type { Checkout } from './checkout.js';
import { inventoryOf } from './inventory.js';
import type { Workspace } from './workspace.js';

export interface Deployed {
  readonly deployer: RawObject;
  readonly source: Source;
  /** The folder that it renders and its values files, taken to be in this checkout. */
  readonly paths: readonly string[];
}

const known = new WeakMap<Checkout, Promise<Deployed[]>>();

/** What the Applications, Kustomizations and HelmReleases that are kept in a checkout deploy. */
export function deployedFrom(checkout: Checkout, { providers }: Workspace): Promise<Deployed[]> {
  return getOrCompute(known, checkout, async () => {
    const { deployers } = await inventoryOf(checkout);
    const deployed: Deployed[] = [];
    for (const deployer of deployers) {
      for (const source of (await providers.originDeclaredBy(deployer, deployers)).sources) {
        const files = (source.helm?.values ?? []).flatMap((layer) => (layer.type === 'file' ? [layer.file] : []));
        const places = [...(isInGit(source.at) ? [source.at] : []), ...files];
        const paths = await Promise.all(places.map(({ path }) => orRefusal(() => checkout.resolve(path))));
        deployed.push({ deployer, source, paths: paths.filter((path) => typeof path === 'string') });
      }
    }
    return deployed;
  });
}

/** Who else deploys from a folder or a values file. Each cluster may have an Application of the same name. */
export async function otherUsersOf(
  checkout: Checkout,
  path: string,
  own: Origin['deployer'],
  workspace: Workspace,
): Promise<Text[]> {
  const deployed = await deployedFrom(checkout, workspace);
  const users = [...new Set(deployed.filter(({ paths }) => paths.includes(path)).map(({ deployer }) => deployer))];
  const self = users.findIndex(({ kind, metadata }) => kind === own?.kind && metadata.name === own.name);
  return users
    .filter((_, index) => index !== self)
    .map(({ kind, metadata }) => say`the ${plain(kind)} ${metadata.name}`);
}

export function sharedNote(checkout: Checkout, file: string, users: readonly Text[]): Text[] {
  return users.length > 0
    ? [say`${checkout.nameOf(file)} is also used by ${list(users)}, which this was not rendered for.`]
    : [];
}
