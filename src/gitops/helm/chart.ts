import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { extract } from 'tar';
import { fieldOf, type Path } from '../../model/difference.js';
import type { PublishedChart } from '../../model/source.js';
import { quote, say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import { listAt, mergeValues, stringAt, withValue } from '../values.js';
import { Checkout, isFolder } from '../workspace/checkout.js';
import type { Workspace } from '../workspace/workspace.js';
import { documentsIn } from '../yaml/read.js';

const MAX_DEPTH = 8;

/** A chart's folder, and the tree that it may not reach out of. */
export interface ChartFolder {
  readonly checkout: Checkout;
  readonly path: string;
}

/** A copy of a chart with all its dependencies, unpacked. */
export interface Chart {
  readonly name: string;
  readonly folder: string;
  /** Those of its subcharts, each under its key. */
  readonly subchartDefaults: unknown;
  /** Each with the key under which its chart's values are. */
  readonly templates: readonly { readonly scope: Path; readonly text: string }[];
  /** The text of each values.schema.json, by its path. One that refers to a URL is left out, since helm would fetch it. */
  readonly schemas: ReadonlyMap<string, string>;
}

const textIn = (folder: string, name: string) =>
  existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : undefined;
export const yamlIn = (folder: string, name: string) => documentsIn(textIn(folder, name))[0];

function dependenciesOf(folder: string, ...files: string[]): unknown[] {
  return files.flatMap((file) => listAt(fieldOf(yamlIn(folder, file), 'dependencies')));
}

function subchartsOf(folder: string): { name: string; path: string }[] {
  const charts = join(folder, 'charts');
  return (isFolder(charts) ? readdirSync(charts) : []).flatMap((entry) => {
    const path = join(charts, entry);
    const name = isFolder(path) ? stringAt(yamlIn(path, 'Chart.yaml'), 'name') : undefined;
    return name ? [{ name, path }] : [];
  });
}

/** Only regular files are taken out, and only as many bytes as the limit allows. */
function unpack(archive: string, { scratch }: Workspace): ChartFolder {
  const path = scratch.folder();
  try {
    extract({
      file: archive,
      cwd: path,
      strip: 1,
      sync: true,
      preserveOwner: false,
      filter(_, entry) {
        scratch.count(entry.size);
        return 'type' in entry && entry.type === 'File';
      },
    });
  } catch (error) {
    if (error instanceof GitOpsError) throw error;
    throw new GitOpsError(say`${basename(archive)} is not a chart's archive: ${quote((error as Error).message)}.`);
  }
  return { checkout: new Checkout(path), path };
}

export async function publishedChart(chart: PublishedChart, workspace: Workspace): Promise<ChartFolder> {
  const path = await workspace.providers.fetchChart(chart);
  if (!isFolder(path)) return unpack(path, workspace);
  const checkout = new Checkout(path);
  return { checkout, path: checkout.root };
}

async function copyChart({ checkout, path }: ChartFolder, to: string, workspace: Workspace, depth = 0): Promise<void> {
  if (depth > MAX_DEPTH) throw new GitOpsError(say`The dependencies of ${checkout.nameOf(path)} go round in a circle.`);
  for (const file of await checkout.filesIn(path, { followsLinks: true })) {
    const copy = join(to, relative(path, file));
    await workspace.scratch.copy(copy, checkout.bytesOf(file) ?? Buffer.alloc(0));
    if (!/(^|[\\/])charts[\\/][^\\/]+\.tgz$/.test(relative(path, file))) continue;
    await copyChart(unpack(copy, workspace), `${copy}-unpacked`, workspace, depth + 1);
    rmSync(copy);
  }
  const locked = dependenciesOf(to, 'Chart.lock', 'requirements.lock');
  for (const [index, dependency] of dependenciesOf(to, 'Chart.yaml', 'requirements.yaml').entries()) {
    const [chart = '', url = ''] = [stringAt(dependency, 'name'), stringAt(dependency, 'repository')];
    if (subchartsOf(to).some(({ name }) => name === chart)) continue;
    const version = String(
      fieldOf(locked.find((each) => stringAt(each, 'name') === chart) ?? dependency, 'version') ?? '',
    );
    const folder = url.startsWith('file://')
      ? { checkout, path: checkout.resolve(url.slice('file://'.length), path) }
      : await publishedChart({ url, chart, version }, workspace);
    if (!isFolder(folder.path)) throw new GitOpsError(say`The dependency ${chart} is not at ${url}.`);
    await copyChart(folder, join(to, 'charts', `dependency-${index}`), workspace, depth + 1);
  }
}

/** Each subchart's folder, under every key that gives it values. */
function scopesIn(folder: string, scope: Path = []): { scope: Path; folder: string }[] {
  const dependencies = dependenciesOf(folder, 'Chart.yaml', 'requirements.yaml');
  const below = subchartsOf(folder).flatMap(({ name, path }) => {
    const keys = dependencies
      .filter((each) => stringAt(each, 'name') === name)
      .map((each) => stringAt(each, 'alias') ?? name);
    return (keys.length > 0 ? keys : [name]).flatMap((key) => scopesIn(path, [...scope, key]));
  });
  return [...below, { scope, folder }];
}

export async function openChart(source: ChartFolder, workspace: Workspace): Promise<Chart> {
  const folder = workspace.scratch.folder();
  await copyChart(source, folder, workspace);
  const copy = new Checkout(folder);
  const templates: Chart['templates'][number][] = [];
  const schemas = new Map<string, string>();
  let subchartDefaults: unknown = {};
  for (const { scope, folder: each } of scopesIn(folder)) {
    const files = isFolder(join(each, 'templates')) ? await copy.filesIn(join(each, 'templates')) : [];
    templates.push(...files.map((file) => ({ scope, text: readFileSync(file, 'utf8') })));
    if (scope.length > 0)
      subchartDefaults = mergeValues(subchartDefaults, withValue({}, scope, yamlIn(each, 'values.yaml') ?? {}));
  }
  for (const file of (await copy.filesIn()).filter((each) => basename(each) === 'values.schema.json')) {
    const text = readFileSync(file, 'utf8');
    if (isSelfContained(text)) schemas.set(file, text);
    rmSync(file);
  }
  const name = stringAt(yamlIn(folder, 'Chart.yaml'), 'name') ?? basename(source.path);
  return { name, folder, subchartDefaults, templates, schemas };
}

function isSelfContained(schema: string): boolean {
  let refersOut = false;
  try {
    JSON.parse(schema, (key, value) => {
      if (typeof value !== 'string') return value;
      if (/^\$(ref|dynamicRef|recursiveRef)$/.test(key)) refersOut ||= !value.startsWith('#');
      // The validator has the standard dialects built in, and would fetch any other.
      if (key === '$schema')
        refersOut ||= !/^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/20(19-09|20-12)\/)?schema#?$/.test(value);
      return value;
    });
  } catch {
    return false;
  }
  return !refersOut;
}
