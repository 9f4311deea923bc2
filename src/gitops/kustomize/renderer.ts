import { dirname, join, relative } from 'node:path';
import { fieldOf, isRecord, valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import type { DeploymentSource } from '../../model/source.js';
import { quote, say } from '../../model/text.js';
import { inNamespace } from '../build.js';
import type { Draft } from '../draft.js';
import { GitOpsError } from '../error.js';
import type { HelmBuild } from '../helm/build.js';
import { listAt } from '../values.js';
import { type Checkout, isFolder } from '../workspace/checkout.js';
import { complaintOf, findProgram } from '../workspace/programs.js';
import type { Workspace } from '../workspace/workspace.js';
import { documentsIn, objectsIn } from '../yaml/read.js';
import type { Kustomization, NamedPath } from './tree.js';
import { substitute } from './variables.js';

export interface Overlay {
  readonly checkout: Checkout;
  /** The folder that is deployed. */
  readonly root: string;
  readonly source: DeploymentSource;
  /** What the deploying tool builds: the root, or the manifests in it if it has no kustomization, and any components. */
  readonly entries: readonly NamedPath[];
  readonly components: readonly NamedPath[];
  readonly tree: readonly Kustomization[];
  readonly charts: ReadonlyMap<string, readonly HelmBuild[]>;
}

/** Argo CD's `name=image:tag`, as kustomize takes it. */
function imageEntry(entry: unknown): unknown {
  if (typeof entry !== 'string') return entry;
  const [, name, newName, newTag, digest] = /^(?:([^=]+)=)?(.+?)(?::(\w[\w.-]*))?(?:@(.+))?$/.exec(entry) ?? [];
  return { name: name ?? newName, newName, newTag, digest };
}

/** What Argo CD or Flux lays over the folder, as a kustomization. A patch from a file is left out. */
function wrapperOf(settings: unknown) {
  const given = (key: string) => fieldOf(settings, key);
  return {
    namespace: given('targetNamespace') ?? given('namespace'),
    namePrefix: given('namePrefix'),
    nameSuffix: given('nameSuffix'),
    images: listAt(given('images')).map(imageEntry),
    replicas: listAt(given('replicas')).map((entry) => ({
      name: fieldOf(entry, 'name'),
      count: Number(fieldOf(entry, 'count')),
    })),
    patches: listAt(given('patches'))
      .filter((entry) => fieldOf(entry, 'patch'))
      .map((entry) => ({ patch: fieldOf(entry, 'patch'), target: fieldOf(entry, 'target') })),
  };
}

/** Runs kustomize on a copy that holds only the files which the overlay was seen to name. */
export class KustomizeRenderer {
  readonly #home: string;
  readonly #copied = new Map<string, string | undefined>();

  constructor(
    private readonly overlay: Overlay,
    private readonly workspace: Workspace,
  ) {
    this.#home = workspace.scratch.folder();
  }

  async render(draft: Draft): Promise<RawObject[]> {
    const { checkout, root, source, entries, components, tree } = this.overlay;
    const { scratch } = this.workspace;
    const named = [...entries, ...tree.flatMap(({ references }) => references)].map(({ path }) => path);
    for (const file of named.filter((path) => !isFolder(path))) await this.#copy(file, draft);
    for (const { file } of tree) await this.#copyKustomization(file, draft);
    const wrapper = join(this.#home, 'wrapper');
    const fromWrapper = ({ path }: NamedPath) => relative(wrapper, this.#copyOf(path));
    const settings = wrapperOf(source.overlay && draft.fieldValue(source.overlay));
    const content = { ...settings, resources: entries.map(fromWrapper), components: components.map(fromWrapper) };
    scratch.write(join(wrapper, 'kustomization.yaml'), JSON.stringify(content));
    const [program, verb] =
      !findProgram('kustomize') && findProgram('kubectl')
        ? (['kubectl', 'kustomize'] as const)
        : (['kustomize', 'build'] as const);
    const result = await this.workspace.render(
      program,
      [verb, '--load-restrictor=LoadRestrictionsNone', 'wrapper'],
      this.#home,
    );
    if (!result.ok) {
      // Each level of the overlay puts its own words before the cause.
      const cause = complaintOf(result, join(this.#home, 'files')).replace(
        /^.*(accumulating \w+|accumulation of path '[^']*'): /s,
        '',
      );
      throw new GitOpsError(say`Kustomize cannot build ${checkout.nameOf(root)}: ${quote(cause)}`);
    }
    const output = source.variables ? substitute(result.stdout, source.variables, draft) : result.stdout;
    return inNamespace(objectsIn(output, `The output of ${checkout.nameOf(root)}`), source.namespace);
  }

  #copyOf(path: string): string {
    return join(this.#home, 'files', relative(this.overlay.checkout.root, path));
  }

  async #copy(file: string, draft: Draft): Promise<void> {
    const { checkout } = this.overlay;
    const text = draft.files.get(checkout.resolve(checkout.nameOf(file)))?.text;
    if (this.#copied.has(file) && this.#copied.get(file) === text) return;
    this.#copied.set(file, text);
    await this.workspace.scratch.copy(
      this.#copyOf(file),
      text === undefined ? (checkout.bytesOf(file) ?? Buffer.alloc(0)) : Buffer.from(text),
    );
  }

  /** Inflated charts take the place of `helmCharts`. */
  async #copyKustomization(file: string, draft: Draft): Promise<void> {
    const charts = this.overlay.charts.get(file) ?? [];
    if (charts.length === 0) return this.#copy(file, draft);
    const [content] = documentsIn(draft.textOf(this.overlay.checkout, file));
    const items: RawObject[] = [];
    for (const chart of charts) items.push(...(await chart.render(draft)));
    const { helmCharts: _, helmGlobals: __, ...rest } = isRecord(content) ? content : {};
    const resources = [...listAt(valueAt(content, ['resources'])), '.inflated.yaml'];
    const { scratch } = this.workspace;
    scratch.write(
      join(dirname(this.#copyOf(file)), '.inflated.yaml'),
      items.map((item) => `---\n${JSON.stringify(item)}\n`).join(''),
    );
    scratch.write(this.#copyOf(file), JSON.stringify({ ...rest, resources }));
  }
}
