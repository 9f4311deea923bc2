import { labelOf } from '../../model/labels.js';
import type { RawObject } from '../../model/raw.js';
import { isInGit, type Origin } from '../../model/source.js';
import { kinded, list, NOTHING, say, type Text } from '../../model/text.js';
import type { Build } from '../build.js';
import { GitOpsError } from '../error.js';
import { mayDescribe } from '../kustomize/edits.js';
import { inclusionsIn } from '../kustomize/sharing.js';
import { kustomizationIn } from '../kustomize/tree.js';
import { contentsOf } from '../workspace/contents.js';
import { deployedFrom } from '../workspace/users.js';
import type { Workspace } from '../workspace/workspace.js';
import { documentsIn, manifestsIn } from '../yaml/read.js';
import { closestMatches, Matcher, type SourceMatch } from './matcher.js';
import { matchReleases } from './releases.js';

const HOW_TO_NAME = say`Name it in ${'gitops.sources'}, or for ${'edit'} with ${'--path'} or ${'--chart'}, and ${'--values'}.`;

/** An Application or HelmRelease that is kept in Git, as a hub's are. */
async function matchDeclared(matcher: Matcher, wanted: Origin['deployer']): Promise<SourceMatch[]> {
  const matches: SourceMatch[] = [];
  for (const { deployer, source, isKept } of await deployedFrom(matcher.checkout, matcher.workspace)) {
    if (!isKept || deployer.kind !== wanted?.kind || deployer.metadata.name !== wanted.name) continue;
    const label = say`${isInGit(source.at) ? source.at.path : source.at.chart} of ${wanted.name}`;
    matches.push(...(await matcher.match(source, label, wanted)));
  }
  return matches;
}

/** Overlays that nothing else includes, and manifests that no kustomization does. */
async function matchManifests(matcher: Matcher): Promise<SourceMatch[]> {
  const { checkout, live } = matcher;
  const { texts, unreadable } = await contentsOf(checkout);
  const inclusions = await inclusionsIn(checkout);
  const included = new Set([...inclusions.values()].flat());
  const mayHold = (file: string) => {
    const text = texts.get(file) ?? '';
    if (!text.includes(live.kind)) return false;
    const documents = documentsIn(text);
    // One that is no valid YAML is tried too, so that its error is given.
    if (documents.length === 0) return text.includes(live.metadata.name) && !text.includes('{{');
    return manifestsIn(documents).some(({ object }) => mayDescribe(object, live));
  };
  const mayMake = (folder: string) => {
    const reached = new Set([folder]);
    for (const path of reached) for (const next of inclusions.get(path) ?? []) reached.add(next);
    return [...reached].some(
      (path) => mayHold(path) || /Generator|helmCharts/.test(texts.get(kustomizationIn(path) ?? '') ?? ''),
    );
  };
  const paths = [...[...inclusions.keys()].filter(mayMake), ...[...texts.keys()].filter(mayHold)];
  const matches: SourceMatch[] = [];
  for (const path of paths.filter((each) => !included.has(each))) {
    matches.push(...(await matcher.match(matcher.sourceAt(path), say`${checkout.nameOf(path)}`)));
  }
  matcher.failures.push(...unreadable.values());
  return matches;
}

/** For an object whose source the cluster does not name: the one thing in the checkouts that renders closest to it. */
export async function discoverBuild(
  live: RawObject,
  { deployer }: Origin,
  workspace: Workspace,
): Promise<{ build: Build; note: Text }> {
  const { annotations, labels } = live.metadata;
  const isRelease = labelOf(annotations, 'meta.helm.sh/release-name') !== undefined;
  const mayBeRendered = deployer !== undefined || labelOf(labels, 'app.kubernetes.io/managed-by') === 'Helm';
  const matchers = (await workspace.providers.checkoutsToSearch()).map(
    (checkout) => new Matcher(live, checkout, workspace),
  );
  const matches: SourceMatch[] = [];
  for (const matcher of matchers) matches.push(...(await matchDeclared(matcher, deployer)));
  for (const matcher of matches.length > 0 ? [] : matchers) {
    const manifests = isRelease ? [] : await matchManifests(matcher);
    matches.push(...manifests, ...(mayBeRendered || manifests.length === 0 ? await matchReleases(matcher) : []));
  }
  const [best, ...others] = closestMatches(matches);
  const unnamed = say`The cluster names no source for ${kinded(live)}`;
  if (best && others.length === 0)
    return { build: best.build, note: say`${unnamed}; ${best.label} renders closest to it.` };
  const [failure] = matchers.flatMap(({ failures }) => failures);
  throw new GitOpsError(
    best
      ? say`${unnamed}, and ${list([best, ...others].map(({ label }) => label))} fit it equally well. ${HOW_TO_NAME}`
      : say`${unnamed}, and nothing in the repository renders it.${failure ? say` ${failure.text}` : NOTHING} ${HOW_TO_NAME}`,
  );
}
