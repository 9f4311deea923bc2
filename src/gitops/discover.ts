import { basename, dirname, join } from 'node:path';
import { isRecord } from '../model/difference.js';
import { labelOf } from '../model/labels.js';
import type { RawObject } from '../model/raw.js';
import type { Origin, Source } from '../model/source.js';
import { kinded, list, say, type Text } from '../model/text.js';
import type { Build } from './build.js';
import { counterpartOf, driftOf } from './compare.js';
import { Draft } from './draft.js';
import { GitOpsError, orRefusal } from './error.js';
import { inclusionsIn } from './kustomize/sharing.js';
import { openBuild } from './open-build.js';
import { type Checkout, isInside } from './workspace/checkout.js';
import { inventoryOf } from './workspace/inventory.js';
import { LimitError } from './workspace/programs.js';
import { deployedFrom } from './workspace/users.js';
import type { Workspace } from './workspace/workspace.js';
import { documentsIn, isManifest, manifestsIn } from './yaml/read.js';

const MAX_VALUES_FILES = 30;
const GENERAL_FILE = /\b(base|common|defaults?|global|shared)\b|^values\.ya?ml$/;

const HOW_TO_NAME = say`Name it in ${'gitops.sources'}, or for ${'edit'} with ${'--path'} or ${'--chart'}, and ${'--values'}.`;

interface Match {
  readonly build: Build;
  readonly label: Text;
  /** In how many fields its render differs from the live object. */
  readonly distance: number;
}

const closest = (matches: readonly Match[]) =>
  matches.filter(({ distance }) => matches.every((other) => distance <= other.distance));

/** Looks through a checkout for what renders an object, where the cluster names no source. */
class Discovery {
  /** Why something that might have been the source could not be rendered. */
  readonly failures: GitOpsError[] = [];

  constructor(
    private readonly live: RawObject,
    private readonly checkout: Checkout,
    private readonly workspace: Workspace,
  ) {}

  /** An Application or HelmRelease that is kept in Git, as a hub's are. */
  async declared(deployer: Origin['deployer']): Promise<Match[]> {
    const named = (await deployedFrom(this.checkout, this.workspace)).filter(
      (each) => each.deployer.kind === deployer?.kind && each.deployer.metadata.name === deployer.name,
    );
    const label = ({ at }: Source) => say`${'path' in at ? at.path : at.chart} of ${deployer?.name ?? ''}`;
    return this.#matches(
      named.map(({ source }) => [source, label(source)]),
      deployer,
    );
  }

  /** Overlays that nothing else includes, and manifests that no kustomization does. */
  async manifests(): Promise<Match[]> {
    const { checkout, live } = this;
    const { texts, unreadable } = await inventoryOf(checkout);
    const inclusions = await inclusionsIn(checkout);
    const included = new Set([...inclusions.values()].flat());
    const mentions = (file: string) => {
      const text = texts.get(file) ?? '';
      return (
        text.includes(live.kind) &&
        manifestsIn(documentsIn(text)).some(
          ({ object }) => object.kind === live.kind && live.metadata.name.includes(object.metadata.name),
        )
      );
    };
    const leadsToObject = (folder: string) => {
      const reached = new Set([folder]);
      for (const path of reached) for (const next of inclusions.get(path) ?? []) reached.add(next);
      return [...reached].some(
        (path) => mentions(path) || /Generator|helmCharts/.test(texts.get(join(path, 'kustomization.yaml')) ?? ''),
      );
    };
    const overlays = [...inclusions.keys()].filter((folder) => !included.has(folder) && leadsToObject(folder));
    // A file that looks like the object but is no valid YAML is tried too, to give its error.
    const seemsIt = (text: string) =>
      text.includes(live.kind) &&
      text.includes(live.metadata.name) &&
      !text.includes('{{') &&
      documentsIn(text).length === 0;
    const files = [...texts]
      .filter(([file, text]) => !included.has(file) && (mentions(file) || seemsIt(text)))
      .map(([file]) => file);
    this.failures.push(...unreadable.values());
    return this.#matches([...overlays, ...files].map((path) => [this.#sourceAt(path), say`${checkout.nameOf(path)}`]));
  }

  /** Each chart, with the values files that bring its render closest to the live object. */
  async releases(): Promise<Match[]> {
    const { checkout, live } = this;
    const { charts, texts } = await inventoryOf(checkout);
    const matches: Match[] = [];
    // The label names the chart or a subchart of it, and spares a large repository most renders.
    const label = labelOf(live.metadata.labels, 'helm.sh/chart') ?? labelOf(live.metadata.labels, 'chart');
    const named = charts.filter(
      (chart) => label && texts.get(join(chart, 'Chart.yaml'))?.includes(label.replace(/-v?\d.*/, '')),
    );
    for (const chart of named.length > 0 ? named : charts) {
      const keys = Object.keys(documentsIn(texts.get(join(chart, 'values.yaml')))[0] ?? {});
      const files = [...texts].flatMap(([file, text]) => {
        const [values] =
          /^(Chart|kustomization)\./.test(basename(file)) ||
          charts.some(
            (other) =>
              file === join(other, 'values.yaml') ||
              (other !== chart && other !== checkout.root && isInside(file, other)),
          )
            ? []
            : documentsIn(text);
        const fits =
          isRecord(values) &&
          !isManifest(values) &&
          (/values/.test(checkout.nameOf(file)) || keys.some((key) => key in values));
        return fits ? [file] : [];
      });
      const isNear = (file: string) =>
        isInside(file, chart) || [basename(chart), live.metadata.name].some((name) => file.includes(name));
      const likely = [...files.filter(isNear), ...files.filter((file) => !isNear(file))].slice(0, MAX_VALUES_FILES);
      matches.push(...(await this.#withBestValues(chart, likely)));
    }
    return matches;
  }

  /** Adds one file at a time, as long as that helps. Files that help equally leave the choice open. */
  async #withBestValues(
    chart: string,
    files: readonly string[],
    chosen: readonly string[] = [],
    best?: Match,
  ): Promise<Match[]> {
    const { checkout, live } = this;
    const { annotations, labels, name } = live.metadata;
    const release =
      labelOf(annotations, 'meta.helm.sh/release-name') ?? labelOf(labels, 'app.kubernetes.io/instance') ?? name;
    const render = async (picked: readonly string[]) => {
      const paths = picked.map((file) => checkout.nameOf(file));
      const ordered = [...paths.filter(isGeneral), ...paths.filter((path) => !isGeneral(path))];
      const values = ordered.map((path) => ({ type: 'file' as const, file: { ...checkout.location, path } }));
      const label = say`${checkout.nameOf(chart)}${ordered.length > 0 ? say` with ${list(ordered)}` : say``}`;
      return (await this.#matches([[{ ...this.#sourceAt(chart), helm: { release, values } }, label]]))[0];
    };
    const current = best ?? (await render(chosen));
    const better = new Map<Match, string>();
    for (const file of files.filter((each) => !chosen.includes(each))) {
      const match = await render([...chosen, file]);
      if (match && match.distance < (current?.distance ?? Number.POSITIVE_INFINITY)) better.set(match, file);
    }
    if (better.size === 0) return current ? [current] : [];
    const ends: Match[] = [];
    for (const match of closest([...better.keys()]).slice(0, 3)) {
      ends.push(
        ...(await this.#withBestValues(chart, [...better.values()], [...chosen, better.get(match) ?? ''], match)),
      );
    }
    return [...new Map(ends.map((match) => [JSON.stringify(match.label), match])).values()];
  }

  #sourceAt(path: string): Source {
    return {
      at: { ...this.checkout.location, path: this.checkout.nameOf(path) },
      namespace: this.live.metadata.namespace,
    };
  }

  async #matches(sources: readonly [Source, Text][], deployer?: Origin['deployer']): Promise<Match[]> {
    const matches: Match[] = [];
    for (const [source, label] of sources) {
      const failure = await orRefusal(async () => {
        const build = await openBuild(source, deployer, this.workspace);
        const object = counterpartOf(this.live, await build.render(new Draft()));
        if (object) matches.push({ build, label, distance: distanceBetween(object, this.live) });
      });
      if (failure instanceof LimitError) throw failure;
      if (failure) this.failures.push(failure);
    }
    return matches;
  }
}

const isGeneral = (path: string) => GENERAL_FILE.test(basename(path)) && !/prod|stag|dev|test/.test(dirname(path));

/** Both ways round, so that a render which leaves a field out is further than one that has it right. */
function distanceBetween(rendered: RawObject, live: RawObject): number {
  const { metadata: _, ...content } = rendered;
  const { metadata: __, status: ___, ...liveContent } = live as RawObject & { status?: unknown };
  return (
    driftOf(content, live).length +
    driftOf(rendered.metadata.labels, live.metadata.labels).length +
    driftOf(liveContent, rendered).length
  );
}

/** The one thing in the checkouts that renders closest to the live object. Two that are equally close are refused. */
export async function discoverBuild(
  live: RawObject,
  { deployer }: Origin,
  workspace: Workspace,
): Promise<{ build: Build; note: Text }> {
  const searches = (await workspace.providers.checkoutsToSearch()).map(
    (checkout) => new Discovery(live, checkout, workspace),
  );
  const matches: Match[] = [];
  for (const search of searches) matches.push(...(await search.declared(deployer)));
  const isRelease = labelOf(live.metadata.annotations, 'meta.helm.sh/release-name') !== undefined;
  const mayBeRelease =
    isRelease || deployer !== undefined || labelOf(live.metadata.labels, 'app.kubernetes.io/managed-by') === 'Helm';
  for (const search of matches.length > 0 ? [] : searches) {
    const plain = isRelease ? [] : await search.manifests();
    matches.push(...plain, ...(mayBeRelease || plain.length === 0 ? await search.releases() : []));
  }
  const [best, ...others] = closest(matches);
  if (best && others.length === 0) {
    return {
      build: best.build,
      note: say`The cluster names no source for ${kinded(live)}; ${best.label} renders closest to it.`,
    };
  }
  const [failure] = searches.flatMap(({ failures }) => failures);
  throw new GitOpsError(
    best
      ? say`The cluster names no source for ${kinded(live)}, and ${list([best, ...others].map(({ label }) => label))} fit it equally well. ${HOW_TO_NAME}`
      : say`The cluster names no source for ${kinded(live)}, and nothing in the repository renders it.${failure ? say` ${failure.text}` : say``} ${HOW_TO_NAME}`,
  );
}
