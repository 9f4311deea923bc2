import { type ApiResource, guessResource } from '../../../model/api-resource.js';
import { valueAt } from '../../../model/difference.js';
import { found, type Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import { groupOf, type ObjectRef } from '../../../model/reference.js';
import { say, type Text } from '../../../model/text.js';

/** As much of an OpenAPI schema as finding a field needs. */
export interface OpenApiSchema {
  readonly type?: string;
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly items?: OpenApiSchema;
}

type Definition = RawObject & {
  spec?: { versions?: { name: string; schema?: { openAPIV3Schema?: OpenApiSchema } }[] };
};

async function resourceOf(ref: ObjectRef, lookup: Lookup): Promise<ApiResource> {
  const known = await lookup.resources?.(groupOf(ref.apiVersion));
  return known?.find(({ kind }) => kind === ref.kind) ?? guessResource(ref);
}

export async function schemaOf(ref: ObjectRef, lookup: Lookup): Promise<OpenApiSchema | undefined> {
  const name = `${(await resourceOf(ref, lookup)).plural}.${groupOf(ref.apiVersion)}`;
  const definition = found(
    await lookup.get<Definition>({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name }),
  );
  const versions = definition?.spec?.versions ?? [];
  const version = versions.find(({ name }) => ref.apiVersion.endsWith(`/${name}`)) ?? versions[0];
  return valueAt(version, ['schema', 'openAPIV3Schema']) as OpenApiSchema | undefined;
}

/** The RBAC rule under which an object of this kind could be read. */
export async function ruleToRead(ref: ObjectRef, lookup: Lookup): Promise<Text> {
  const { plural } = await resourceOf(ref, lookup);
  return say`${`{apiGroups: ["${groupOf(ref.apiVersion)}"], resources: [${plural}], verbs: [get, list]}`}`;
}
