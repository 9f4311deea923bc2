import { found, type Lookup } from '../../model/lookup.js';
import { type Pod, slimPod } from '../../model/pod.js';
import type { PodSpec, RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { groupBy } from '../../util/group.js';
import { revisionKey } from '../simulation/simulate.js';

/** A replica's spec, with this pod's claims in place of that one's. */
export function withClaimsOf({ claims }: Pod, spec: PodSpec): PodSpec {
  const unused = claims.filter(({ ephemeral }) => !ephemeral).map(({ name }) => ({ claimName: name }));
  const volumes = spec.volumes?.map((volume) =>
    volume.persistentVolumeClaim ? { ...volume, persistentVolumeClaim: unused.shift() } : volume,
  );
  return { ...spec, volumes };
}

/** A pod that the filters, quotas and LimitRanges treat as they would the recorded one, if the record says enough for that. */
function sketchOf(pod: Pod): RawPod | undefined {
  const { namespace, name, labels, owner, footprint, rules } = pod;
  if (!rules || !owner || footprint.hostPorts.length + footprint.disks.length > 0) return undefined;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name, labels, ownerReferences: [{ ...owner, controller: true }] },
    spec: withClaimsOf(pod, { ...rules, priority: footprint.priority }),
  };
}

/** One pod of each revision, read beforehand so that a simulation has it at hand. */
export class Specimens {
  readonly #pods = new Map<string, RawPod>();
  readonly #sketches = new Map<string, { sample: Pod; sketch: RawPod }>();

  constructor(private readonly lookup: Lookup) {}

  of(pod: Pod): RawPod | undefined {
    const key = revisionKey(pod);
    return this.#pods.get(key) ?? this.#sketches.get(key)?.sketch;
  }

  async read(pods: readonly Pod[]): Promise<void> {
    const unread = [...groupBy(pods, revisionKey)].filter(([key]) => !this.#pods.has(key));
    await Promise.all(
      unread.map(async ([key, [pod]]) => {
        const live = found(await this.lookup.get<RawPod>(podRef(pod)));
        if (live) this.#pods.set(key, live);
      }),
    );
  }

  /** Makes do with the pod's record, if it can. That serves a simulation, but not a diagnosis. */
  sketch(sample: Pod): boolean {
    const sketch = sketchOf(sample);
    if (sketch) this.#sketches.set(revisionKey(sample), { sample, sketch });
    return sketch !== undefined;
  }

  /** A copy of a sketch as it would be if it were a copy of the real pod. Any other pod is returned as it is. */
  async inFull(copy: RawPod): Promise<RawPod> {
    const key = revisionKey(slimPod(copy));
    const sample = this.#sketches.get(key)?.sample;
    if (sample) await this.read([sample]);
    const live = sample && this.#pods.get(key);
    if (!live) return copy;
    const volumes = live.spec.volumes?.map(
      (volume) =>
        (volume.persistentVolumeClaim && copy.spec.volumes?.find(({ name }) => name === volume.name)) || volume,
    );
    return {
      ...copy,
      metadata: { ...copy.metadata, annotations: live.metadata.annotations },
      spec: { ...live.spec, volumes, nodeName: copy.spec.nodeName },
    };
  }
}
