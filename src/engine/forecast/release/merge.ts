import { fieldOf, isRecord, keysOfEither, valueAt } from '../../../model/difference.js';
import type { RawObject } from '../../../model/raw.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const HELM_RELEASE = 'meta.helm.sh/release-name';

/** The lists whose items are merged one by one, each with the field that tells them apart. Others are replaced whole. */
const MERGE_KEYS: Readonly<Record<string, string>> = {
  containers: 'name',
  initContainers: 'name',
  env: 'name',
  volumes: 'name',
  imagePullSecrets: 'name',
  resourceClaims: 'name',
  schedulingGates: 'name',
  volumeMounts: 'mountPath',
  volumeDevices: 'devicePath',
  ports: 'containerPort',
  topologySpreadConstraints: 'topologyKey',
  hostAliases: 'ip',
};

/** Items with one key, such as a port for both TCP and UDP, pair off in order. */
function itemsByKey(items: unknown, key: string): Map<string, unknown> {
  const byKey = new Map<string, unknown>();
  for (const item of Array.isArray(items) ? items : []) {
    let id = String(fieldOf(item, key));
    while (byKey.has(id)) id += '+';
    byKey.set(id, item);
  }
  return byKey;
}

function merged(last: unknown, wanted: unknown, live: unknown, field = ''): unknown {
  if (wanted === undefined) return last === undefined ? live : undefined;
  if (isRecord(wanted) && isRecord(live)) {
    const fields = keysOfEither(wanted, live).map((name) => {
      return [name, merged(fieldOf(last, name), fieldOf(wanted, name), fieldOf(live, name), name)];
    });
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  }
  const key = fieldOf(MERGE_KEYS, field);
  if (typeof key !== 'string' || !Array.isArray(wanted) || !Array.isArray(live)) return wanted;
  const [lastItems, wantedItems, liveItems] = [itemsByKey(last, key), itemsByKey(wanted, key), itemsByKey(live, key)];
  return [...new Set([...wantedItems.keys(), ...liveItems.keys()])].flatMap((id) => {
    // A volume has one source, so a new source displaces the old.
    const isReplaced = field === 'volumes' && wantedItems.has(id);
    return merged(lastItems.get(id), wantedItems.get(id), isReplaced ? undefined : liveItems.get(id)) ?? [];
  });
}

/**
 * What the last release wrote. Helm keeps its record in a Secret, and a snapshot hides kubectl's: there, the last
 * release is taken to have written the whole pod spec and strategy.
 */
function lastApplied(live: RawObject): unknown {
  const { annotations = {} } = live.metadata;
  const record = annotations[LAST_APPLIED];
  try {
    if (record) return JSON.parse(record);
  } catch {}
  if (!record && !annotations[HELM_RELEASE]) return undefined;
  const { template, jobTemplate, strategy, updateStrategy } = (valueAt(live, ['spec']) ?? {}) as Record<
    string,
    unknown
  >;
  return { spec: { template: { spec: fieldOf(template, 'spec') }, jobTemplate, strategy, updateStrategy } };
}

/** The object after `kubectl apply`: a field that the manifest leaves out stays, unless the last release wrote it. */
export function applied<T extends RawObject>(manifest: T, live: T): T {
  const { status: _, ...written } = manifest as T & { status?: unknown };
  const { uid, creationTimestamp } = live.metadata;
  const result = merged(lastApplied(live), written, live) as T;
  return { ...result, status: valueAt(live, ['status']), metadata: { ...result.metadata, uid, creationTimestamp } };
}
