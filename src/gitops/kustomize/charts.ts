import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fieldOf } from '../../model/difference.js';
import { say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import type { HelmBuild } from '../helm/build.js';
import { publishedChart } from '../helm/chart.js';
import { fileLayer } from '../helm/layers.js';
import { openRelease } from '../helm/open.js';
import { listAt, stringAt } from '../values.js';
import type { Checkout } from '../workspace/checkout.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Kustomization } from './tree.js';

/** The charts that a kustomization inflates. They are rendered here, so that kustomize never has to start helm. */
export async function chartsOf(
  { file, content }: Kustomization,
  checkout: Checkout,
  workspace: Workspace,
): Promise<HelmBuild[]> {
  const folder = dirname(file);
  const home = stringAt(fieldOf(content, 'helmGlobals'), 'chartHome') ?? 'charts';
  const builds: HelmBuild[] = [];
  for (const [index, entry] of listAt(fieldOf(content, 'helmCharts')).entries()) {
    const [chart = '', url, version] = ['name', 'repo', 'version'].map((key) => stringAt(entry, key));
    const local = [join(home, `${chart}-${version}`, chart), join(home, chart)]
      .map((path) => checkout.resolve(path, folder))
      .find((path) => existsSync(join(path, 'Chart.yaml')));
    if (!local && !url)
      throw new GitOpsError(say`${checkout.nameOf(file)} names the chart ${chart}, which is not in the repository.`);
    const values = (path: unknown) =>
      typeof path === 'string' ? [fileLayer(checkout, checkout.resolve(path, folder), { preference: 'own file' })] : [];
    const inline = fileLayer(checkout, file, { preference: 'inline' }, [0, 'helmCharts', index, 'valuesInline']);
    const request = {
      folder: local ? { checkout, path: local } : await publishedChart({ url: url ?? '', chart, version }, workspace),
      isPublished: true,
      settings: { release: stringAt(entry, 'releaseName') ?? 'release-name', values: [] },
      namespace: stringAt(entry, 'namespace') ?? stringAt(content, 'namespace'),
      moreLayers: [
        ...values(fieldOf(entry, 'valuesFile')),
        inline,
        ...listAt(fieldOf(entry, 'additionalValuesFiles')).flatMap(values),
      ],
    };
    builds.push(await openRelease(request, workspace));
  }
  return builds;
}
