import { extname, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import type { RawObject } from '../model/raw.js';
import type { DeploymentSource } from '../model/source.js';
import { say } from '../model/text.js';
import { type Build, inNamespace, type Judge } from './build.js';
import { counterpartOf, Transfer } from './compare.js';
import type { Draft } from './draft.js';
import { GitOpsError } from './error.js';
import type { Goal } from './goal.js';
import { formatPath } from './values.js';
import { type Checkout, isFolder } from './workspace/checkout.js';
import { type AliasPolicy, editYaml } from './yaml/edit.js';
import { documentsIn, manifestsIn, objectsIn } from './yaml/read.js';

export const ALIAS_POLICIES: readonly AliasPolicy[] = ['anchor', 'here'];

export const isManifestFile = (file: string) => ['.yaml', '.yml', '.json'].includes(extname(file));

export const changedKeys = ({ fields }: Goal) => fields.map(({ path }) => formatPath(path));

/** The manifests at a path, as Argo CD picks them. */
export async function manifestFilesAt(checkout: Checkout, path: string, directory: DeploymentSource['directory'] = {}) {
  if (!isFolder(path)) return [path];
  const { recurse, include, exclude } = directory;
  const matches = (name: string, glob: string) => picomatch.isMatch(name, glob, { bash: true, dot: true });
  return (await checkout.filesIn(path)).filter((file) => {
    const name = relative(path, file).split(sep).join('/');
    return (
      isManifestFile(name) &&
      (recurse || !name.includes('/')) &&
      (!include || matches(name, include)) &&
      !(exclude && matches(name, exclude))
    );
  });
}

/** Plain manifests and custom resources, where the document is the object. */
export class ManifestsBuild implements Build {
  readonly tool = 'manifests';
  readonly unseen = [];
  readonly name;

  constructor(
    private readonly checkout: Checkout,
    path: string,
    private readonly files: readonly string[],
    private readonly namespace: string | undefined,
  ) {
    this.name = say`${checkout.nameOf(path)}`;
  }

  async render(draft: Draft): Promise<RawObject[]> {
    const objects = this.files.flatMap((file) => {
      const text = draft.textOf(this.checkout, this.checkout.resolve(this.checkout.nameOf(file))) ?? '';
      // Like Argo CD, take a file that is no YAML for a mistake only if it looks like a manifest.
      return /\bkind["']?\s*:/.test(text) ? objectsIn(text, this.checkout.nameOf(file)) : [];
    });
    return inNamespace(objects, this.namespace);
  }

  async propose(goal: Goal, draft: Draft, judge: Judge): Promise<boolean> {
    const { checkout } = this;
    const holders = this.files.flatMap((listed) => {
      const file = checkout.resolve(checkout.nameOf(listed));
      const text = draft.textOf(checkout, file) ?? '';
      return manifestsIn(documentsIn(text))
        .filter(({ object }) => counterpartOf(goal.rendered, inNamespace([object], this.namespace)))
        .map((manifest) => ({ ...manifest, file, text }));
    });
    const [holder, other] = holders;
    if (!holder) return false;
    if (other) {
      const [first, second] = [checkout.nameOf(holder.file), checkout.nameOf(other.file)];
      throw new GitOpsError(
        say`The object is defined twice, in ${first} and in ${second}, so it is not clear which counts.`,
      );
    }
    const { file, text, place, object } = holder;
    const changed = new Transfer().into(object, goal.rendered, goal.wanted);
    for (const aliases of ALIAS_POLICIES) {
      const make = () => draft.withText(checkout, file, editYaml(text, place, changed, aliases), changedKeys(goal));
      if ((await judge.attempt(make)) === 'exact') return true;
    }
    return false;
  }
}
