import { basename, dirname, join } from 'node:path';
import { valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { memoize } from '../../util/memo.js';
import { yieldIfBusy } from '../../util/yield.js';
import { GitOpsError, orRefusal } from '../error.js';
import { isManifestFile } from '../manifests.js';
import { documentsIn, manifestsIn } from '../yaml/read.js';
import { type Checkout, isInside } from './checkout.js';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const DEPLOYER = /\bkind["']?\s*:\s*["']?(Application|HelmRelease|Kustomization|\w+Repository)\b/;

/** What a repository holds, as far as can be told without rendering anything. */
export interface Contents {
  /** The folders of charts, but not of their subcharts. */
  readonly charts: readonly string[];
  /** The text of each YAML or JSON file that is no chart's template. */
  readonly texts: ReadonlyMap<string, string>;
  readonly kustomizations: readonly string[];
  /** Argo CD's and Flux's own objects. */
  readonly deployers: readonly RawObject[];
  /** Files that could not be read as text. */
  readonly unreadable: ReadonlyMap<string, GitOpsError>;
}

export const contentsOf = memoize(async (checkout: Checkout): Promise<Contents> => {
  const files = await checkout.filesIn();
  const folders = files.filter((file) => basename(file) === 'Chart.yaml').map((file) => dirname(file));
  const isInChart = (path: string) =>
    folders.some((chart) => ['templates', 'charts', 'crds'].some((part) => isInside(path, join(chart, part))));
  const texts = new Map<string, string>();
  const unreadable = new Map<string, GitOpsError>();
  for (const file of files) {
    if (!(isManifestFile(file) || basename(file) === 'Kustomization') || isInChart(file)) continue;
    const text = await orRefusal(() => checkout.textOf(file));
    if (text instanceof GitOpsError) unreadable.set(file, text);
    else if (text !== undefined) texts.set(file, text);
    await yieldIfBusy();
  }
  const deployers = [...texts.values()]
    .filter((text) => DEPLOYER.test(text) && /argoproj\.io\/|toolkit\.fluxcd\.io\//.test(text))
    .flatMap((text) => manifestsIn(documentsIn(text)).map(({ object }) => object))
    .filter(
      (object) =>
        /^argoproj\.io\/|\.toolkit\.fluxcd\.io\//.test(String(object.apiVersion)) && valueAt(object, ['spec']),
    );
  return {
    charts: folders.filter((folder) => !isInChart(folder)),
    texts,
    kustomizations: [...texts.keys()].filter((file) => KUSTOMIZATION_FILES.includes(basename(file))),
    deployers,
    unreadable,
  };
});
