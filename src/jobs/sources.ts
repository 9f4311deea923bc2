import { giveWay } from '../cluster/give-way.js';
import type { Sources } from '../engine/diagnose.js';
import type { Snapshot } from '../model/snapshot.js';
import type { WorkerServices } from './services.js';

export function sourcesOf({ cluster, clock }: WorkerServices, snapshot: Snapshot): Sources {
  return { snapshot, lookup: cluster.lookup, now: clock.now(), giveWay };
}
