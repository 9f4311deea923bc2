import { fieldOf, isRecord, keysOfEither, type Path, same } from '../../model/difference.js';
import type { PodTemplate, RawPod } from '../../model/raw.js';
import { getOrCompute } from '../../util/memo.js';
import type { PodIdentity } from '../admission/identity.js';
import { type Admission, podFromTemplate } from '../admission/pod-from-template.js';

/** A live pod, beside what its own template alone would have made. Whatever differs was added by webhooks. */
export interface Precedent {
  readonly live: RawPod;
  readonly expected: RawPod;
}

/** What a webhook may have changed that bears on placement. */
const CARRIED_FIELDS = [
  'containers',
  'initContainers',
  'nodeSelector',
  'affinity',
  'tolerations',
  'topologySpreadConstraints',
  'overhead',
  'resources',
  'priority',
  'schedulerName',
  'schedulingGates',
] as const;

const nameOf = (item: unknown) => fieldOf(item, 'name');
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Carries what admission did to `expected`, giving `live`, over to `next`. Where both changed a field, `next` wins. */
function carryOver(
  expected: unknown,
  live: unknown,
  next: unknown,
  path: Path,
  onClash: (path: Path) => void,
): unknown {
  if (live === undefined || same(expected, live)) return next;
  if (same(expected, next) || same(live, next)) return live;
  const field = path.at(-1);
  if (field === 'tolerations') {
    return [...asList(next), ...asList(live).filter((added) => !asList(expected).some((own) => same(own, added)))];
  }
  if (field === 'containers' || field === 'initContainers') {
    const named = (items: unknown, name: unknown) => asList(items).find((item) => nameOf(item) === name);
    return [...new Set([...asList(live), ...asList(next)].map(nameOf))]
      .filter((name) => named(next, name) || !named(expected, name))
      .map((name) =>
        carryOver(named(expected, name), named(live, name), named(next, name), [...path, String(name)], onClash),
      );
  }
  if (isRecord(live) && (isRecord(next) || next === undefined)) {
    const merge = (key: string) =>
      carryOver(fieldOf(expected, key), fieldOf(live, key), fieldOf(next, key), [...path, key], onClash);
    return Object.fromEntries(
      keysOfEither(live, next ?? {})
        .map((key) => [key, merge(key)])
        .filter(([, value]) => value !== undefined),
    );
  }
  const inContainer = path[0] === 'containers' || path[0] === 'initContainers';
  if (!inContainer || path[2] === 'resources') onClash(path);
  return next;
}

/** Makes the pods of a changed template as the API server would admit them, injected sidecars and all. */
export class PodMaker {
  /** Fields that the fix changes although something rewrites them at admission, so that the change may not hold. */
  readonly rewritten = new Set<string>();
  readonly #made = new Map<string, RawPod>();

  constructor(
    private readonly template: PodTemplate,
    private readonly admission: Admission,
    private readonly precedent: Precedent | undefined,
  ) {}

  /** Replicas that differ in nothing but their name share the rest. */
  make(identity: PodIdentity): RawPod {
    const pod = getOrCompute(this.#made, JSON.stringify([identity.labels, identity.daemonNode]), () =>
      this.#admit(identity),
    );
    return { ...pod, metadata: { ...pod.metadata, name: identity.name } };
  }

  #admit(identity: PodIdentity): RawPod {
    const pod = podFromTemplate(this.template, identity, this.admission);
    if (!this.precedent) return pod;
    const { expected, live } = this.precedent;
    const onClash = (path: Path) => this.rewritten.add(path.join('.'));
    for (const field of CARRIED_FIELDS) {
      Object.assign(pod.spec, {
        [field]: carryOver(expected.spec[field], live.spec[field], pod.spec[field], [field], onClash),
      });
    }
    const injected = Object.entries(live.metadata.labels ?? {}).filter(
      ([key]) => fieldOf(expected.metadata.labels, key) === undefined,
    );
    pod.metadata.labels = { ...Object.fromEntries(injected), ...pod.metadata.labels };
    return pod;
  }
}
