import { posix } from 'node:path';
import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import type { Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { DeploymentSource } from '../../../model/source.js';
import { lenient, optionalText, readWith } from '../../facts/management.js';

export const SourceRef = z.object({ kind: z.string(), name: z.string(), namespace: optionalText });

const Repository = z.object({
  spec: z.object({
    url: z.string(),
    ref: lenient(
      z.object({
        branch: optionalText,
        tag: optionalText,
        semver: optionalText,
        name: optionalText,
        commit: optionalText,
      }),
    ),
  }),
});

/** The Kustomization or HelmRelease that an object's labels name. */
export function fluxOwner({ metadata }: RawObject, group: string, kind: string): ObjectRef | undefined {
  const [name, namespace] = ['name', 'namespace'].map((part) => labelOf(metadata.labels, `${group}/${part}`));
  return name && namespace ? { apiVersion: `${group}/*`, kind, namespace, name } : undefined;
}

/** Flux takes its switches from a label or an annotation. */
export const switchOf = ({ metadata }: RawObject, key: string) =>
  (labelOf(metadata.annotations, key) ?? labelOf(metadata.labels, key))?.toLowerCase();

export const sourceRefOf = (ref: z.output<typeof SourceRef>, { metadata }: RawObject): ObjectRef => ({
  apiVersion: 'source.toolkit.fluxcd.io/*',
  ...ref,
  namespace: ref.namespace ?? metadata.namespace,
});

/** Where a path, or a chart's name, is in one of Flux's sources. Undefined for a kind that is neither Git nor charts. */
export async function locationIn(
  ref: ObjectRef,
  path: string,
  version: string | undefined,
  lookup: Lookup,
): Promise<DeploymentSource['at'] | undefined> {
  const { url, ref: pin } = (await readWith(Repository, ref, lookup))?.content.spec ?? {};
  if (ref.kind === 'GitRepository') {
    const revision = pin?.commit ?? pin?.name?.replace(/^refs\/heads\//, '') ?? pin?.semver ?? pin?.tag ?? pin?.branch;
    return { repository: url, revision, path };
  }
  if (!url) return undefined;
  if (ref.kind === 'HelmRepository') return { url, chart: path, version };
  if (ref.kind !== 'OCIRepository') return undefined;
  return { url: posix.dirname(url), chart: posix.basename(url), version: version ?? pin?.semver ?? pin?.tag };
}
