import { dump, load } from 'js-yaml';
import { fieldOf } from '../../model/difference.js';
import type { ConfigMap, RawObject } from '../../model/raw.js';
import { groupOf } from '../../model/reference.js';
import { getOrCompute } from '../../util/memo.js';
import { isSecret, metadataOf, typeKey } from '../objects.js';
import {
  BUILT_IN_GROUP,
  CUSTOM_FIELDS,
  DEPLOYING_GROUP,
  DROPPED_FIELDS,
  HIDDEN_SETTINGS,
  KEPT_ANNOTATIONS,
  KEPT_OPTIONS,
  OPEN_MAPS,
  PLACEMENT_KEYS,
} from './allowed.js';
import { isKeptVariable, redactWords } from './command-line.js';

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

function mapValues(fields: Fields, map: (value: unknown, key: string) => unknown): Fields {
  const entries = Object.entries(fields).map(([key, value]) => [key, map(value, key)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Only what lies on the dotted paths; a path goes through every item of a list. */
function pick(value: unknown, paths: readonly string[]): unknown {
  if (paths.includes('')) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, paths));
  if (!isFields(value) || paths.length === 0) return undefined;
  return mapValues(value, (field, key) =>
    pick(
      field,
      paths.flatMap((path) => (`${path}.`.startsWith(`${key}.`) ? [path.slice(key.length + 1)] : [])),
    ),
  );
}

/** A list keeps all its items, so that a patch's positions stay true. */
function placementIn(value: unknown): unknown {
  if (!isFields(value)) return undefined;
  const items = Array.isArray(value) ? value.map(placementIn) : undefined;
  if (items) return items.some(Boolean) ? items.map((item) => item ?? {}) : undefined;
  const kept = mapValues(value, (field, key) => (PLACEMENT_KEYS.test(key) ? field : placementIn(field)));
  return Object.keys(kept).length > 0 ? kept : undefined;
}

const POLICY = /\b(KubeSchedulerConfiguration|DeschedulerPolicy)\b/;
const RUNTIME_FAILURES = ['StartError', 'ContainerCannotRun'];

/** Takes out of objects whatever may hold a secret. */
export class Redactor {
  /** Equal values get equal placeholders, so that "the environment changed in this rollout" stays true or false. */
  readonly #placeholders = new Map<string, string>();

  object(object: RawObject): RawObject {
    if (isSecret(object)) return metadataOf(object);
    const group = groupOf(object.apiVersion);
    if (typeKey(object) === 'ConfigMap') return this.#configMap(object);
    if (BUILT_IN_GROUP.test(group)) return this.#scrub(object) as RawObject;
    if (typeKey(object) === 'CustomResourceDefinition.apiextensions.k8s.io') return this.#definition(object);
    const allowed = CUSTOM_FIELDS[typeKey(object)] ?? CUSTOM_FIELDS[group];
    const kept = pick(object, ['apiVersion', 'kind', 'metadata', 'status.conditions', ...(allowed ?? [])]) as Fields;
    if (DEPLOYING_GROUP.test(group) && allowed) return this.#scrub(this.#withoutSettings(kept)) as RawObject;
    return this.#scrub(allowed ? kept : { ...kept, spec: placementIn(fieldOf(object, 'spec')) }) as RawObject;
  }

  #withoutSettings(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#withoutSettings(item));
    if (!isFields(value)) return value;
    return mapValues(value, (field, key) =>
      HIDDEN_SETTINGS.test(key) ? this.#hide(field) : this.#withoutSettings(field),
    );
  }

  /** Messages quote addresses, and an address may carry a password or a signed query. */
  text(text: string): string {
    return text.includes('://')
      ? text.replace(/(:\/\/)[^/\s]*@/g, '$1').replace(/(:\/\/[^\s?"']*)\?[^\s"']*/g, '$1')
      : text;
  }

  #hide = (value: unknown): string => {
    return getOrCompute(this.#placeholders, JSON.stringify(value), () => `hidden-${this.#placeholders.size + 1}`);
  };

  #scrub(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.#scrub(item));
    return isFields(value) ? mapValues(value, (field, key) => this.#field(key, field, value)) : value;
  }

  #field(key: string, value: unknown, parent: Fields): unknown {
    if (/^(labels|matchLabels|nodeSelector)$/.test(key)) return value;
    if (typeof value === 'string') {
      if (key === 'path') return this.text(value).replace(/\?.*/, '');
      // Unless the runtime wrote it, a termination message may be the end of the log.
      if (key === 'message' && 'exitCode' in parent && !RUNTIME_FAILURES.includes(String(parent.reason)))
        return undefined;
    }
    // Which tool applied an object, and how, decides what becomes of a patch.
    if (key === 'managedFields') return pick(value, ['manager', 'operation']);
    if (DROPPED_FIELDS.has(key)) return undefined;
    if (!isFields(value)) return this.#scrub(value);
    if (key === 'clientConfig')
      return value.service ? { service: pick(value.service, ['namespace', 'name', 'port']) } : {};
    if (key === 'annotations') return this.#keeping(value, KEPT_ANNOTATIONS);
    if (OPEN_MAPS.test(key)) return Array.isArray(value) ? undefined : this.#keeping(value, KEPT_OPTIONS);
    if (key === 'exec') return { command: [this.#hide(value)] };
    if (!Array.isArray(value)) return this.#scrub(value);
    if (key === 'command' || key === 'args') return redactWords(value.map(String), key === 'command', this.#hide);
    return key === 'env' ? value.map((variable) => this.#variable(variable)) : this.#scrub(value);
  }

  #keeping(map: Fields, kept: RegExp): Fields {
    return mapValues(map, (value, key) => (kept.test(key) ? this.#scrub(value) : this.#hide(value)));
  }

  #variable({ name, value, valueFrom }: Fields): Fields {
    const kept = typeof value !== 'string' || isKeptVariable(name, value);
    return { name, value: kept ? value : this.#hide(value), valueFrom };
  }

  #definition(definition: RawObject): RawObject {
    const spec = pick(fieldOf(definition, 'spec'), ['group', 'names', 'versions.name', 'versions.schema']);
    const isProse = (key: string, value: unknown) => key === 'description' && typeof value === 'string';
    const bare = JSON.parse(JSON.stringify({ spec }, (key, value) => (isProse(key, value) ? undefined : value)));
    return { ...(this.#scrub(metadataOf(definition)) as RawObject), ...bare };
  }

  #configMap(configMap: ConfigMap): ConfigMap {
    const { data, binaryData } = configMap;
    const isStatus = Object.keys(configMap.metadata.annotations ?? {}).includes(
      'cluster-autoscaler.kubernetes.io/last-updated',
    );
    const keep = (text: unknown, key: string) => {
      if (key === 'status' && (isStatus || /autoscaler-status$/.test(configMap.metadata.name))) return text;
      return POLICY.test(String(text)) ? this.#policy(String(text)) : '';
    };
    return {
      ...(this.#scrub(metadataOf(configMap)) as RawObject),
      ...(data && { data: mapValues(data, keep) as ConfigMap['data'] }),
      ...(binaryData && { binaryData: mapValues(binaryData, () => '') as ConfigMap['data'] }),
    };
  }

  /** Writing it out afresh drops its comments; an extender's TLS settings hold a key. */
  #policy(text: string): string {
    try {
      const policy = load(text, { json: true }) as Fields;
      const replacer = (key: string, value: unknown) =>
        /tlsConfig|token|secret|password/i.test(key) ? undefined : value;
      return POLICY.test(String(policy.kind)) ? this.text(dump(policy, { replacer, lineWidth: -1 })) : '';
    } catch {
      return '';
    }
  }
}
