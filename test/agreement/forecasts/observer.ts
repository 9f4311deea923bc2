import { setTimeout as sleep } from 'node:timers/promises';
import { deployment, node, object } from '../../support/objects.js';

const WATCHED = [
  ['v1', 'Pod'],
  ['batch/v1', 'Job'],
  ['policy/v1', 'PodDisruptionBudget'],
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ['apps/v1', kind]),
];
/** Longer than the scheduler's back-off, so that a namespace this quiet has nothing left to try. */
export const QUIET = 2000;

/** Follows all scenarios through one watch of each kind, so that waiting for them costs the API server nothing. */
export class Observer {
  #namespaces = new Map();
  #stops = [];
  #probes = 0;

  constructor(private admin) {}

  async start() {
    const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': 'probes=yes' };
    await this.admin.apply(
      object('v1', 'Namespace', 'probes', { annotations }),
      node('probes', { labels: { probes: 'yes' } }),
    );
    this.#stops = WATCHED.map(([apiVersion, kind]) =>
      this.admin.watch(apiVersion, kind, (seen, type) => {
        const { objects } = Object.assign(this.#of(seen.metadata.namespace), { changedAt: Date.now() });
        if (type === 'DELETED') objects.delete(`${kind}/${seen.metadata.name}`);
        else objects.set(`${kind}/${seen.metadata.name}`, seen);
      }),
    );
  }

  stop() {
    for (const stop of this.#stops) stop();
  }

  all(namespace, kind) {
    return [...this.#of(namespace).objects.values()].filter((each) => each.kind === kind);
  }

  /** Whether the workload has all its pods, of its present template, running on nodes other than those in `avoiding`. */
  isWhole({ kind, metadata: { namespace, name }, generation = 0 }, avoiding = []) {
    const live = this.#of(namespace).objects.get(`${kind}/${name}`);
    const pods = this.all(namespace, 'Pod').filter(
      ({ metadata, status }) => metadata.labels?.app === name && status.phase !== 'Failed',
    );
    const runs = ({ metadata, spec, status }) =>
      status.phase === 'Running' &&
      !metadata.deletionTimestamp &&
      (kind === 'DaemonSet' || !avoiding.includes(spec.nodeName));
    if (!live || !pods.every(runs)) return false;
    const { metadata, spec, status } = live;
    if (kind === 'Pod' || kind === 'Job') return pods.length === (spec.parallelism ?? 1);
    if (status.observedGeneration !== metadata.generation || metadata.generation < generation) return false;
    const wanted = spec.replicas ?? status.desiredNumberScheduled;
    return pods.length === wanted && (status.updatedReplicas ?? status.updatedNumberScheduled ?? 0) === wanted;
  }

  /**
   * Resolves once `isDone`, or once the namespace has not changed for `patience` although the control plane has shown,
   * by running another workload, that it is not merely behind. `meanwhile` is called after each change.
   */
  async settle(namespace, { isDone, patience = QUIET, meanwhile = async () => {} }) {
    const state = Object.assign(this.#of(namespace), { changedAt: Date.now() });
    for (let seenAt; !isDone(); await sleep(100)) {
      const { changedAt } = state;
      if (seenAt !== changedAt) await meanwhile();
      seenAt = changedAt;
      if (Date.now() - changedAt < patience) continue;
      await this.#probe();
      await meanwhile();
      if (state.changedAt === changedAt) return;
    }
  }

  async #probe() {
    const probe = deployment(`probes/p${this.#probes++}`);
    await this.admin.apply(probe);
    while (!this.isWhole(probe)) await sleep(100);
    await this.admin.delete(probe);
  }

  #of(namespace) {
    if (!this.#namespaces.has(namespace)) this.#namespaces.set(namespace, { objects: new Map(), changedAt: 0 });
    return this.#namespaces.get(namespace);
  }
}
