import { z } from 'zod';
import { valueAt } from '../../model/difference.js';
import { labelOf } from '../../model/labels.js';
import { found, type Lookup } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { NOTHING, plain, say, type Text } from '../../model/text.js';
import type { Manager } from '../pipeline/diagnosis.js';

/** Where Argo CD is installed unless the tracking id says otherwise. */
const ARGO_NAMESPACES = ['argocd', 'argo-cd', 'openshift-gitops'];

const Source = z.object({ repoURL: z.string(), path: z.string().optional(), chart: z.string().optional() });
const Application = z.object({
  spec: z.object({
    source: Source.optional(),
    sources: z.array(Source).optional(),
    syncPolicy: z
      .object({ automated: z.object({ selfHeal: z.boolean().optional(), enabled: z.boolean().optional() }).nullish() })
      .nullish(),
  }),
});
const Kustomization = z.object({
  spec: z.object({
    path: z.string().optional(),
    suspend: z.boolean().optional(),
    sourceRef: z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() }),
  }),
});

/** A repository's address may carry credentials. */
function sourceAt(repository: string | undefined, path: string | undefined): Text {
  if (!repository) return path ? say`at ${path} in its source` : plain('in its source');
  return say`in ${repository.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '')}${path ? say` at ${path}` : NOTHING}`;
}

async function readAs<T>(schema: z.ZodType<T>, ref: ObjectRef, lookup: Lookup): Promise<T | undefined> {
  return schema.safeParse(found(await lookup.get(ref))).data;
}

async function argo({ metadata }: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
  const tracked =
    labelOf(metadata.annotations, 'argocd.argoproj.io/tracking-id')?.split(':')[0] ??
    labelOf(metadata.labels, 'argocd.argoproj.io/instance');
  // Ordinary charts set this label too, so it counts only if such an Application exists.
  const instance = tracked ?? labelOf(metadata.labels, 'app.kubernetes.io/instance');
  if (!instance) return undefined;
  const [name = instance, ownNamespace] = instance.split('_').reverse();
  const candidates = await Promise.all(
    (ownNamespace ? [ownNamespace] : ARGO_NAMESPACES).map((namespace) =>
      readAs(Application, { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', namespace, name }, lookup),
    ),
  );
  const spec = candidates.find(Boolean)?.spec;
  if (!spec && !tracked) return undefined;
  const automated = spec?.syncPolicy?.automated;
  const selfHeals = !spec || (automated?.selfHeal === true && automated.enabled !== false);
  const source = spec?.source ?? spec?.sources?.[0];
  const when = !spec ? 'at its next sync, or at once if it self-heals' : selfHeals ? 'at once' : 'at its next sync';
  const where = sourceAt(source?.repoURL, source?.path ?? source?.chart);
  return {
    tool: 'argocd',
    selfHeals,
    note: say`The Argo CD application ${name} will revert a patch ${plain(when)}. Make the change last ${where}.`,
  };
}

function fluxOwner(
  { metadata }: RawObject,
  group: string,
  kind: string,
): (ObjectRef & { namespace: string }) | undefined {
  const [name, namespace] = ['name', 'namespace'].map((part) => labelOf(metadata.labels, `${group}/${part}`));
  return name && namespace ? { apiVersion: `${group}/*`, kind, namespace, name } : undefined;
}

async function fluxKustomization(object: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
  const ref = fluxOwner(object, 'kustomize.toolkit.fluxcd.io', 'Kustomization');
  if (!ref) return undefined;
  const spec = (await readAs(Kustomization, ref, lookup))?.spec;
  const source =
    spec?.sourceRef.kind === 'GitRepository'
      ? found(
          await lookup.get({ apiVersion: 'source.toolkit.fluxcd.io/*', namespace: ref.namespace, ...spec.sourceRef }),
        )
      : undefined;
  const where = sourceAt(z.string().safeParse(valueAt(source, ['spec', 'url'])).data, spec?.path);
  const when = plain(spec?.suspend ? 'once it is resumed' : 'at its next interval');
  return {
    tool: 'flux',
    selfHeals: !spec?.suspend,
    note: say`The Flux Kustomization ${ref.name} will revert a patch ${when}. Make the change last ${where}.`,
  };
}

async function fluxHelmRelease(object: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
  const ref = fluxOwner(object, 'helm.toolkit.fluxcd.io', 'HelmRelease');
  if (!ref) return undefined;
  const release = found(await lookup.get(ref));
  const selfHeals = !release || valueAt(release, ['spec', 'driftDetection', 'mode']) === 'enabled';
  const when = plain(selfHeals ? 'as drift, or at its next upgrade' : 'at its next upgrade');
  return {
    tool: 'flux',
    selfHeals,
    note: say`The Flux HelmRelease ${ref.name} will revert a patch ${when}. Make the change last in its values.`,
  };
}

async function helm({ metadata }: RawObject): Promise<Manager<Text> | undefined> {
  const release = labelOf(metadata.annotations, 'meta.helm.sh/release-name');
  if (!release) return undefined;
  return {
    tool: 'helm',
    selfHeals: false,
    note: say`The next upgrade of the Helm release ${release} may revert a patch. Make the change last in its values.`,
  };
}

/** The tool that will revert a patch to one of these objects; of several, one that does so by itself. */
export async function managerOf(objects: readonly RawObject[], lookup: Lookup): Promise<Manager<Text> | undefined> {
  const checks = objects.flatMap((object) =>
    [fluxHelmRelease, fluxKustomization, argo, helm].map((check) => check(object, lookup)),
  );
  const managers = (await Promise.all(checks)).filter((manager) => manager !== undefined);
  return managers.find((manager) => manager.selfHeals) ?? managers[0];
}
