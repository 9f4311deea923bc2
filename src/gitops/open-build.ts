import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type DeploymentSource, isInGit, type Origin } from '../model/source.js';
import { say } from '../model/text.js';
import type { Build } from './build.js';
import { GitOpsError } from './error.js';
import { publishedChart } from './helm/chart.js';
import { openRelease } from './helm/open.js';
import { openKustomization } from './kustomize/build.js';
import { kustomizationIn } from './kustomize/tree.js';
import { ManifestsBuild, manifestFilesAt } from './manifests.js';
import { isFolder } from './workspace/checkout.js';
import type { Workspace } from './workspace/workspace.js';

/** Picks the tool for a source by what is there. */
export async function openBuild(
  source: DeploymentSource,
  deployer: Origin['deployer'],
  workspace: Workspace,
): Promise<Build> {
  const { at, namespace, helm: settings = { release: 'release-name', values: [] } } = source;
  if (!isInGit(at)) {
    const folder = await publishedChart(at, workspace);
    return openRelease({ folder, isPublished: true, settings, namespace, deployer }, workspace);
  }
  const checkout = await workspace.providers.checkoutOf(at);
  const path = checkout.resolve(at.path);
  if (!existsSync(path)) throw new GitOpsError(say`${at.path} is not in the repository.`);
  if (isFolder(path) && source.helm && existsSync(join(path, 'Chart.yaml'))) {
    return openRelease({ folder: { checkout, path }, isPublished: false, settings, namespace, deployer }, workspace);
  }
  if (isFolder(path) && (kustomizationIn(path) || source.generatesKustomization)) {
    return openKustomization(checkout, path, source, deployer, workspace);
  }
  return new ManifestsBuild(checkout, path, await manifestFilesAt(checkout, path, source.directory), namespace);
}
