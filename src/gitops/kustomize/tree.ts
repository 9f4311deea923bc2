import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isRecord } from '../../model/difference.js';
import { say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import { type Checkout, isFolder } from '../workspace/checkout.js';
import { KUSTOMIZATION_FILES } from '../workspace/contents.js';
import { documentsIn, readDocuments } from '../yaml/read.js';

/** `plugin` is the settings of a generator or a transformer. */
export type PathRole = 'resource' | 'patch' | 'data' | 'plugin' | 'other';

export interface NamedPath {
  readonly role: PathRole;
  readonly path: string;
}

export interface Kustomization {
  readonly file: string;
  readonly content: unknown;
  /** What it names, resolved. A folder stands for the kustomization in it. */
  readonly references: readonly NamedPath[];
}

const REMOTE = /^([a-z][\w+.-]*:\/\/|git::|gh:|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i;

export const kustomizationIn = (folder: string) =>
  KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((file) => existsSync(file));

/** Kustomize reads its keys without regard to case. */
function valuesOf(content: unknown, ...keys: string[]): unknown[] {
  const fields = Object.entries(isRecord(content) ? content : {}).filter(([key]) => keys.includes(key.toLowerCase()));
  return fields.flatMap(([, value]) => value ?? []);
}

const strings = (values: unknown[]) => values.filter((value) => typeof value === 'string');
const isInline = (text: string) => text.includes('\n') || isRecord(documentsIn(text)[0]);

/** The files that the settings of a generator or a built-in transformer name. */
function filesNamedBy(settings: unknown): string[] {
  const replacements = valuesOf(settings, 'replacements').flatMap((each) => valuesOf(each, 'path'));
  const named = [...valuesOf(settings, 'path', 'paths', 'envs', 'env', 'targetfilepath'), ...replacements];
  const files = strings(valuesOf(settings, 'files')).map((entry) => entry.slice(entry.indexOf('=') + 1));
  return [...strings(named), ...files].filter((name) => name && !isInline(name));
}

/** Every path that a kustomization names, as it is written. */
export function pathsNamedIn(content: unknown): NamedPath[] {
  const as = (role: PathRole, paths: string[]) =>
    paths.filter((path) => !isInline(path)).map((path) => ({ role, path }));
  const named = (...keys: string[]) => strings(valuesOf(content, ...keys));
  const plugins = named('generators', 'transformers', 'validators');
  return [
    ...as('resource', named('resources', 'bases', 'components')),
    ...as('patch', [
      ...named('patchesstrategicmerge', 'patches'),
      ...valuesOf(content, 'patches', 'patchesjson6902').flatMap(filesNamedBy),
    ]),
    ...as('data', valuesOf(content, 'configmapgenerator').flatMap(filesNamedBy)),
    ...as('plugin', plugins),
    ...as('other', [
      ...named('crds', 'configurations'),
      ...valuesOf(content, 'secretgenerator', 'replacements', 'openapi').flatMap(filesNamedBy),
      ...plugins.filter(isInline).flatMap(documentsIn).flatMap(filesNamedBy),
    ]),
  ];
}

/** Refuses whatever would make kustomize reach the network, or a file outside the checkout. */
function resolve(checkout: Checkout, from: string, { role, path }: NamedPath): NamedPath {
  const owner = checkout.nameOf(from);
  if (REMOTE.test(path)) {
    throw new GitOpsError(
      say`The kustomization in ${owner} takes ${path.replace(/\/\/[^/]*@/, '//')} from the network, which rendering may not do.`,
    );
  }
  if (isAbsolute(path))
    throw new GitOpsError(say`The kustomization in ${owner} names ${path}, which is outside the repository.`);
  const real = checkout.resolve(path, from);
  if (!existsSync(real))
    throw new GitOpsError(say`The kustomization in ${owner} names ${path}, which is not in the repository.`);
  return { role, path: join(from, path) };
}

/** The kustomizations that these references lead to, each before those that it includes. */
export function treeOf(checkout: Checkout, references: readonly NamedPath[]): Kustomization[] {
  const tree = new Map<string, Kustomization>();
  const visit = (folder: string, role: PathRole, depth: number): void => {
    const file = kustomizationIn(folder);
    if (!file) throw new GitOpsError(say`${checkout.nameOf(folder)} has no kustomization.`);
    if (depth > 32) throw new GitOpsError(say`The kustomization in ${checkout.nameOf(folder)} includes itself.`);
    if (tree.has(file)) return;
    const [content] = readDocuments(checkout.textOf(file) ?? '', checkout.nameOf(file));
    const own = pathsNamedIn(content).map((each) =>
      resolve(checkout, folder, role === 'plugin' && each.role === 'resource' ? { ...each, role } : each),
    );
    // A built-in plugin's settings can name further files.
    const further = own
      .filter((each) => each.role === 'plugin' && !isFolder(each.path))
      .flatMap(({ path }) => documentsIn(checkout.textOf(path)).flatMap(filesNamedBy))
      .map((path) => resolve(checkout, folder, { role: 'patch', path }));
    if (role === 'plugin' && (further.length > 0 || !onlyLists(content))) {
      throw new GitOpsError(
        say`${checkout.nameOf(folder)} builds the settings of a transformer, which is not supported.`,
      );
    }
    tree.set(file, { file, content, references: [...own, ...further] });
    for (const each of own) if (isFolder(each.path)) visit(each.path, each.role, depth + 1);
  };
  for (const { path, role } of references) if (isFolder(path)) visit(path, role, 0);
  return [...tree.values()];
}

/** Settings that are patched together could name any file, and that cannot be checked beforehand. */
const onlyLists = (content: unknown) =>
  Object.keys(content ?? {}).every((key) => ['apiVersion', 'kind', 'resources'].includes(key));
