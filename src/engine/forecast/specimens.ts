import { found, type Lookup } from '../../model/lookup.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { groupBy } from '../../util/group.js';
import { revisionKey } from '../simulation/simulate.js';

/** One whole pod of each revision, read beforehand so that a simulation has it at hand. */
export class Specimens {
  readonly #pods = new Map<string, RawPod>();

  constructor(private readonly lookup: Lookup) {}

  of(pod: Pod): RawPod | undefined {
    return this.#pods.get(revisionKey(pod));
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
}
