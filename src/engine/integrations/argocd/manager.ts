import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import type { Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { plain, say } from '../../../model/text.js';
import { readAs, sourceAt } from '../../facts/source-location.js';
import type { Manager } from '../../pipeline/diagnosis.js';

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

export async function argoApplication({ metadata }: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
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
