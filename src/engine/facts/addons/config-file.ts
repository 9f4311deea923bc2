import { parse } from 'yaml';
import type { ZodType } from 'zod';
import { found, type Lookup } from '../../../model/lookup.js';
import type { ConfigMap, Container, PodSpec, PodVolume } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';

export interface ConfigFile {
  readonly configMap: ObjectRef;
  readonly text: string;
}

export function configMapRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'ConfigMap', namespace, name };
}

function configMapsIn(volume: PodVolume | undefined) {
  const projected = volume?.projected?.sources?.map((source) => source.configMap) ?? [];
  return [volume?.configMap, ...projected].filter((source) => source !== undefined);
}

/** The files that a container gets from ConfigMaps, by path. Those that cannot be read are left out. */
export async function mountedFiles(
  lookup: Lookup,
  namespace: string,
  spec: PodSpec,
  container: Container,
): Promise<Map<string, ConfigFile>> {
  const files = new Map<string, ConfigFile>();
  for (const { name, mountPath, subPath } of container.volumeMounts ?? []) {
    for (const source of configMapsIn(spec.volumes?.find((volume) => volume.name === name))) {
      const configMap = configMapRef(namespace, source.name ?? '');
      const data = found(await lookup.get<ConfigMap>(configMap))?.data ?? {};
      for (const { key, path } of source.items ?? Object.keys(data).map((key) => ({ key, path: key }))) {
        const text = data[key];
        if (typeof text !== 'string' || (subPath && subPath !== path)) continue;
        files.set(subPath ? mountPath : `${mountPath.replace(/\/$/, '')}/${path}`, { configMap, text });
      }
    }
  }
  return files;
}

/** The file at `path`; where none is there, the first that declares the wanted `kind`. */
export function pickFile(files: Map<string, ConfigFile>, path: string | undefined, kind: string) {
  return files.get(path ?? '') ?? [...files.values()].find(({ text }) => text.includes(kind));
}

/** Reads YAML or JSON; undefined when it is malformed or of another shape. */
export function parseConfig<T>(text: string, schema: ZodType<T>): T | undefined {
  try {
    return schema.safeParse(parse(text, { logLevel: 'error', uniqueKeys: false })).data;
  } catch {
    return undefined;
  }
}
