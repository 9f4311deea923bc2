import { existsSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import type { HelmSettings, Origin, ValuesLayer } from '../../model/source.js';
import { plain, say, type Text } from '../../model/text.js';
import { Draft } from '../draft.js';
import { GitOpsError } from '../error.js';
import { withValue } from '../values.js';
import type { Checkout } from '../workspace/checkout.js';
import { contentsOf } from '../workspace/contents.js';
import { otherUsersOf, sharedNote } from '../workspace/users.js';
import type { Workspace } from '../workspace/workspace.js';
import { HelmBuild } from './build.js';
import { type ChartFolder, openChart } from './chart.js';
import { fileLayer, inlineLayer, isEncrypted, type Layer, parameterLayer, parseKey, readOnlyLayer } from './layers.js';

export interface ReleaseRequest {
  readonly folder: ChartFolder;
  /** A published chart is not ours to edit. */
  readonly isPublished: boolean;
  readonly settings: HelmSettings;
  readonly namespace: string | undefined;
  readonly deployer?: Origin['deployer'];
  /** Go above those of the settings. */
  readonly moreLayers?: readonly Layer[];
}

class LayerReader {
  readonly unseen: Text[] = [];

  constructor(
    private readonly request: ReleaseRequest,
    private readonly workspace: Workspace,
  ) {}

  async defaults(): Promise<Layer> {
    const { checkout, path } = this.request.folder;
    const file = checkout.resolve('values.yaml', path);
    if (this.request.isPublished) return packaged(checkout, file);
    const users = await otherUsersOf(checkout, path, this.request.deployer, this.workspace);
    return fileLayer(checkout, file, {
      preference: users.length > 0 ? 'shared chart' : 'own chart',
      notes: sharedNote(checkout, file, users),
    });
  }

  async read(layer: ValuesLayer): Promise<Layer[]> {
    if (layer.type === 'inline') return [inlineLayer(layer.field)];
    if (layer.type === 'parameter') return [parameterLayer(layer.key, layer.field, layer.isString)];
    if (layer.type === 'unreadable') {
      this.unseen.push(layer.what);
      return [
        layer.key ? { ...readOnlyLayer(layer.what, {}), onlyKey: parseKey(layer.key) } : readOnlyLayer(layer.what),
      ];
    }
    if (layer.type === 'packaged') {
      const { checkout, path } = this.request.folder;
      return [packaged(checkout, checkout.resolve(layer.path, path))];
    }
    const checkout = await this.workspace.providers.checkoutOf(layer.file);
    const pattern = layer.file.path;
    const files = pattern.includes('*')
      ? [...(await contentsOf(checkout)).texts.keys()].filter((file) =>
          picomatch.isMatch(checkout.nameOf(file), pattern),
        )
      : [checkout.resolve(pattern)];
    if (!layer.optional && !files.some((file) => existsSync(file))) {
      throw new GitOpsError(say`The values file ${pattern} is not in the repository.`);
    }
    return Promise.all(files.map((file) => this.#file(checkout, file)));
  }

  async #file(checkout: Checkout, file: string): Promise<Layer> {
    const { folder, deployer } = this.request;
    // Naming the chart's own file does not make it the release's.
    if (file === join(folder.path, 'values.yaml')) return this.defaults();
    const users = await otherUsersOf(checkout, file, deployer, this.workspace);
    const layer = fileLayer(checkout, file, {
      preference: users.length > 0 ? 'shared file' : 'own file',
      notes: sharedNote(checkout, file, users),
    });
    const values = layer.values(new Draft(), {});
    if (!isEncrypted(values)) return layer;
    // SOPS leaves the keys readable, so it can be told which the file sets.
    const what = say`the encrypted file ${checkout.nameOf(file)}`;
    this.unseen.push(what);
    return readOnlyLayer(what, withValue(values, ['sops'], undefined));
  }
}

function packaged(checkout: Checkout, file: string): Layer {
  const { values, text } = fileLayer(checkout, file, {});
  return { ...readOnlyLayer(plain('the published chart'), {}), values, text };
}

export async function openRelease(request: ReleaseRequest, workspace: Workspace): Promise<HelmBuild> {
  const { settings, namespace, folder, moreLayers = [] } = request;
  const reader = new LayerReader(request, workspace);
  const layers: Layer[] = [];
  for (const layer of settings.values) layers.push(...(await reader.read(layer)));
  const [chart, defaults] = [await openChart(folder, workspace), await reader.defaults()];
  const unseen = [...reader.unseen, ...(settings.postRenderers ? [plain('a post-renderer')] : [])];
  return new HelmBuild(
    { name: settings.release, namespace, chart, defaults, layers: [...layers, ...moreLayers], unseen },
    workspace,
  );
}
