import { posix } from 'node:path';
import { z } from 'zod';
import type { Path } from '../../../model/difference.js';
import type { RawObject } from '../../../model/raw.js';
import { controllerOf } from '../../../model/reference.js';
import {
  type DeploymentSource,
  type GitPath,
  type Origin,
  type ValuesLayer,
  withoutCredentials,
} from '../../../model/source.js';
import { say } from '../../../model/text.js';
import { hiddenInSnapshot, lenient, optionalText } from '../../facts/management.js';

const texts = lenient(z.array(z.string()));

const ApplicationSource = z.object({
  repoURL: z.string(),
  targetRevision: lenient(z.union([z.string(), z.number()]).transform(String)),
  path: optionalText,
  chart: optionalText,
  ref: optionalText,
  plugin: lenient(z.object({})),
  directory: lenient(z.object({ recurse: lenient(z.boolean()), include: optionalText, exclude: optionalText })),
  helm: lenient(
    z.object({
      releaseName: optionalText,
      namespace: optionalText,
      valueFiles: texts,
      ignoreMissingValueFiles: lenient(z.boolean()),
      values: optionalText,
      valuesObject: lenient(z.object({})),
      parameters: lenient(z.array(z.object({ name: z.string(), forceString: lenient(z.boolean()) }))),
    }),
  ),
});
type ApplicationSource = z.output<typeof ApplicationSource>;

export const Application = z.object({
  spec: z.object({
    source: lenient(ApplicationSource),
    sources: lenient(z.array(ApplicationSource)),
    sourceHydrator: lenient(z.object({ drySource: ApplicationSource })),
    destination: lenient(z.object({ server: optionalText, name: optionalText, namespace: optionalText })),
    syncPolicy: lenient(
      z.object({
        automated: lenient(z.object({ selfHeal: lenient(z.boolean()), enabled: lenient(z.boolean()) })),
        syncOptions: texts,
      }),
    ),
    ignoreDifferences: lenient(
      z.array(
        z.object({
          group: optionalText,
          kind: z.string(),
          name: optionalText,
          namespace: optionalText,
          jsonPointers: texts,
          jqPathExpressions: texts,
        }),
      ),
    ),
  }),
  status: lenient(
    z.object({
      resources: lenient(z.array(z.object({ kind: optionalText, namespace: optionalText, name: optionalText }))),
    }),
  ),
});
export type Application = z.output<typeof Application>;

function gitPathOf({ repoURL, targetRevision }: ApplicationSource, path: string): GitPath {
  return {
    repository: repoURL,
    revision: targetRevision && targetRevision !== 'HEAD' ? targetRevision : undefined,
    path,
  };
}

function valuesFile(written: string, source: ApplicationSource, all: readonly ApplicationSource[]): ValuesLayer {
  const optional = source.helm?.ignoreMissingValueFiles;
  // helm-secrets reads an encrypted file of the repository through a scheme of its own.
  const name = written.replace(/^secrets(\+[\w-]+)?:\/\/(.*\?)?/, '');
  const [, ref, inRef = ''] = /^\$([\w-]+)\/(.*)$/.exec(name) ?? [];
  const other = all.find((each) => ref !== undefined && each.ref === ref);
  if (other) return { type: 'file', file: gitPathOf(other, posix.normalize(inRef)), optional };
  if (name.includes('://') || name.includes('$')) return { type: 'unreadable', what: say`${withoutCredentials(name)}` };
  if (source.chart) return { type: 'packaged', path: name };
  const path = name.startsWith('/') ? posix.normalize(name.slice(1)) : posix.join(source.path ?? '.', name);
  return { type: 'file', file: gitPathOf(source, path), optional };
}

function sourceOf(object: RawObject, { spec }: Application, source: ApplicationSource, at: Path): DeploymentSource {
  const { helm = {}, chart, repoURL, targetRevision: version } = source;
  const field = (...path: Path) => ({ object, path: [...at, ...path] });
  const expanded = (name: string) =>
    name.replace(/\$\{?ARGOCD_APP_(NAME|NAMESPACE)\b\}?/g, (_, part) =>
      part === 'NAME' ? object.metadata.name : (spec.destination?.namespace ?? ''),
    );
  const values: ValuesLayer[] = [
    ...(helm.valueFiles ?? []).map((name) => valuesFile(expanded(name), source, spec.sources ?? [])),
    // Argo CD ignores `values` once there is a `valuesObject`.
    { type: 'inline', field: field('helm', helm.values && !helm.valuesObject ? 'values' : 'valuesObject') },
    ...(helm.parameters ?? []).map(
      ({ name, forceString }, index): ValuesLayer => ({
        type: 'parameter',
        key: name,
        isString: forceString,
        field: field('helm', 'parameters', index, 'value'),
      }),
    ),
  ];
  const published = chart
    ? { url: repoURL, chart, version }
    : { url: posix.dirname(repoURL), chart: posix.basename(repoURL), version };
  return {
    at: chart || repoURL.startsWith('oci://') ? published : gitPathOf(source, source.path ?? '.'),
    namespace: helm.namespace ?? spec.destination?.namespace,
    helm: { release: helm.releaseName ?? object.metadata.name, values },
    overlay: field('kustomize'),
    directory: source.directory ?? {},
  };
}

/** What an Application deploys. A source that only lends its files to another is left out. */
export function originOfApplication(object: RawObject, application: Application): Origin {
  const { source, sources, sourceHydrator } = application.spec;
  const single: [ApplicationSource | undefined, Path] = sourceHydrator
    ? [sourceHydrator.drySource, ['spec', 'sourceHydrator', 'drySource']]
    : [source, ['spec', 'source']];
  const listed = sources?.length
    ? sources.map((each, index): typeof single => [each, ['spec', 'sources', index]])
    : [single];
  const rendered = listed.flatMap(([each, at]) =>
    each && (each.path || each.chart || !each.ref) ? [{ each, at }] : [],
  );
  const { name } = object.metadata;
  const usesPlugin = rendered.some(({ each }) => each.plugin);
  const generator = controllerOf(object)?.name;
  return {
    caveat: generator
      ? say`The ApplicationSet ${generator} makes this Application, and its others may use the same files.`
      : undefined,
    sources: rendered.map(({ each, at }) => sourceOf(object, application, each, at)),
    deployer: { kind: 'Application', name },
    obstacle: usesPlugin
      ? say`The Argo CD application ${name} is rendered by a plugin, and plugins are not run here.`
      : hiddenInSnapshot(object),
  };
}
