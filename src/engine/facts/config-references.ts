import { found } from '../../model/lookup.js';
import type { ConfigMap } from '../../model/raw.js';
import { containersOf, type PodSpec, type PodVolume } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { say, type Text } from '../../model/text.js';
import type { CauseContext } from '../pipeline/context.js';
import { roleOf } from './kubelet/containers.js';
import { containerWords } from './kubelet/words.js';

export type ConfigKind = 'ConfigMap' | 'Secret';

/** One place where a pod needs a ConfigMap or a Secret. */
export interface Reference {
  readonly kind: ConfigKind;
  readonly name: string;
  readonly keys: readonly string[];
  /** The pod volume that holds it; unset for the environment. */
  readonly volume?: string;
  /** Begins a sentence: "Volume `config`". */
  readonly place: Text;
  rename(name: string): void;
  renameKey(from: string, to: string): void;
}

interface Source {
  name?: string;
  secretName?: string;
  optional?: boolean;
  key?: string;
  items?: { key: string }[];
}

function referenceTo(kind: ConfigKind, source: Source | undefined, place: Text, volume?: string): Reference[] {
  const field = source?.secretName === undefined ? 'name' : 'secretName';
  const name = source?.[field];
  if (!source || !name || source.optional) return [];
  const keyed = source.key === undefined ? (source.items ?? []) : [source];
  return [
    {
      kind,
      name,
      keys: keyed.flatMap(({ key }) => key ?? []),
      volume,
      place,
      rename(to) {
        source[field] = to;
      },
      renameKey(from, to) {
        for (const entry of keyed) if (entry.key === from) entry.key = to;
      },
    },
  ];
}

function referencesInVolume({ name, configMap, secret, projected, csi }: PodVolume): Reference[] {
  const place = say`Volume ${name}`;
  return [{ configMap, secret }, ...(projected?.sources ?? []), { secret: csi?.nodePublishSecretRef }].flatMap(
    (source: { configMap?: Source; secret?: Source }) => [
      ...referenceTo('ConfigMap', source.configMap, place, name),
      ...referenceTo('Secret', source.secret, place, name),
    ],
  );
}

/** The references that are not optional, in the order in which the kubelet needs them. They edit `spec` in place. */
export function referencesIn(spec: PodSpec): Reference[] {
  const inEnvironment = containersOf(spec).flatMap((container) => [
    ...(container.envFrom ?? []).flatMap(({ configMapRef, secretRef }) => {
      const place = say`The ${'envFrom'} of ${containerWords({ container, role: roleOf(spec, container) })}`;
      return [...referenceTo('ConfigMap', configMapRef, place), ...referenceTo('Secret', secretRef, place)];
    }),
    ...(container.env ?? []).flatMap(({ name, valueFrom }) => {
      const place = say`Variable ${name} of ${containerWords({ container, role: roleOf(spec, container) })}`;
      return [
        ...referenceTo('ConfigMap', valueFrom?.configMapKeyRef, place),
        ...referenceTo('Secret', valueFrom?.secretKeyRef, place),
      ];
    }),
  ]);
  return [...(spec.volumes ?? []).flatMap(referencesInVolume), ...inEnvironment];
}

export function referencesTo(spec: PodSpec, { kind, name }: Pick<Reference, 'kind' | 'name'>): Reference[] {
  return referencesIn(spec).filter((reference) => reference.kind === kind && reference.name === name);
}

export function referencedObject({ kind, name }: Pick<Reference, 'kind' | 'name'>, namespace: string): ObjectRef {
  return { apiVersion: 'v1', kind, namespace, name };
}

/** The kubelet's word that a reference, or one key of it, cannot be resolved. */
export interface Complaint {
  readonly reference: Reference;
  readonly key?: string;
  readonly message: string;
}

export function complaintsIn(message: string, spec: PodSpec): Complaint[] {
  const volume = /for volume "([^"]+)"/.exec(message)?.[1];
  const inPlace = referencesIn(spec).filter((reference) => reference.volume === volume);
  const ofKind = (kind = '') =>
    inPlace.filter((reference) => reference.kind.toLowerCase().startsWith(kind.toLowerCase()));
  const about = (reference: Reference | undefined, key?: string) => (reference ? [{ reference, key, message }] : []);
  return [
    ...[...message.matchAll(/(configmap|secret)s? "([^"]+)" not found/gi)].flatMap(([, kind, name]) =>
      about(ofKind(kind).find((reference) => reference.name === name)),
    ),
    ...[...message.matchAll(/couldn't find key (\S+) in (ConfigMap|Secret) \S+\/(\S+)/g)].flatMap(
      ([, key = '', kind, name]) =>
        about(
          ofKind(kind).find((reference) => reference.name === name && reference.keys.includes(key)),
          key,
        ),
    ),
    ...[...message.matchAll(/references non-existent (config|secret) key: ([\w.-]+)/g)].flatMap(([, kind, key = '']) =>
      about(
        ofKind(kind).find((reference) => reference.keys.includes(key)),
        key,
      ),
    ),
  ];
}

export function keysOf(configMap: ConfigMap): string[] {
  return Object.keys({ ...configMap.data, ...configMap.binaryData });
}

export async function configMapKeys({ lookup, namespace }: CauseContext, name: string): Promise<string[] | undefined> {
  const configMap = found(await lookup.get<ConfigMap>(referencedObject({ kind: 'ConfigMap', name }, namespace)));
  return configMap && keysOf(configMap);
}
