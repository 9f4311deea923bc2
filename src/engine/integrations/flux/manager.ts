import { z } from 'zod';
import { valueAt } from '../../../model/difference.js';
import { labelOf } from '../../../model/labels.js';
import type { Lookup } from '../../../model/lookup.js';
import { found } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import { plain, say } from '../../../model/text.js';
import { readAs, sourceAt } from '../../facts/source-location.js';
import type { Manager } from '../../pipeline/diagnosis.js';

const Kustomization = z.object({
  spec: z.object({
    path: z.string().optional(),
    suspend: z.boolean().optional(),
    sourceRef: z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() }),
  }),
});

function fluxOwner(
  { metadata }: RawObject,
  group: string,
  kind: string,
): (ObjectRef & { namespace: string }) | undefined {
  const [name, namespace] = ['name', 'namespace'].map((part) => labelOf(metadata.labels, `${group}/${part}`));
  return name && namespace ? { apiVersion: `${group}/*`, kind, namespace, name } : undefined;
}

export async function fluxKustomization(object: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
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

export async function fluxHelmRelease(object: RawObject, lookup: Lookup): Promise<Manager<Text> | undefined> {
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
