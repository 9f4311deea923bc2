import type { RawObject } from '../../model/raw.js';
import { type DeploymentSource, isInGit, type Origin } from '../../model/source.js';
import { list, plain, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import { orRefusal } from '../error.js';
import type { Checkout } from './checkout.js';
import { contentsOf } from './contents.js';
import type { Workspace } from './workspace.js';

export interface Deployed {
  readonly deployer: RawObject;
  readonly source: DeploymentSource;
  /** Whether it is in the checkout, and not only in the cluster. */
  readonly isKept: boolean;
  /** The folder that it renders and its values files, taken to be in this checkout. */
  readonly paths: readonly string[];
}

const known = new WeakMap<Checkout, Promise<Deployed[]>>();

/** What the Applications, Kustomizations and HelmReleases in a checkout deploy, and the cluster's other Applications. */
export function deployedFrom(checkout: Checkout, { providers }: Workspace): Promise<Deployed[]> {
  return getOrCompute(known, checkout, async () => {
    const { deployers } = await contentsOf(checkout);
    const isKept = ({ kind, metadata }: RawObject) =>
      deployers.some((kept) => kept.kind === kind && kept.metadata.name === metadata.name);
    const others = (await providers.applications()).filter((application) => !isKept(application));
    const deployed: Deployed[] = [];
    for (const deployer of [...deployers, ...others]) {
      for (const source of (await providers.originDeclaredBy(deployer, deployers)).sources) {
        const files = (source.helm?.values ?? []).flatMap((layer) => (layer.type === 'file' ? [layer.file] : []));
        const places = [...(isInGit(source.at) ? [source.at] : []), ...files].filter(
          ({ repository }) => isKept(deployer) || providers.isCloneOf(checkout, repository),
        );
        const paths = await Promise.all(places.map(({ path }) => orRefusal(() => checkout.resolve(path))));
        deployed.push({
          deployer,
          source,
          isKept: isKept(deployer),
          paths: paths.filter((path) => typeof path === 'string'),
        });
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
