import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';

/** The whole objects of the pods that a sandbox has created. A pod's uid is its place among them. */
export class CreatedPods {
  readonly #objects: RawPod[] = [];
  readonly #prefix: string;

  constructor(mark: string) {
    this.#prefix = `${mark}-`;
  }

  get size(): number {
    return this.#objects.length;
  }

  get nextUid(): string {
    return this.#prefix + this.#objects.length;
  }

  /** Under `nextUid`. Twins share one object. */
  add(pod: RawPod): void {
    this.#objects.push(pod);
  }

  has(uid: string): boolean {
    return this.#at(uid) !== undefined;
  }

  /** As it was before it got a node. */
  objectOf({ name, uid }: Pod): RawPod | undefined {
    const pod = this.#at(uid);
    return !pod || pod.metadata.uid === uid ? pod : { ...pod, metadata: { ...pod.metadata, name, uid } };
  }

  #at(uid: string): RawPod | undefined {
    return uid.startsWith(this.#prefix) ? this.#objects[Number(uid.slice(this.#prefix.length))] : undefined;
  }
}
