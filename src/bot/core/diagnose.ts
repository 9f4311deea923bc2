import type { Sources } from '../../engine/index.js';
import type { Snapshot } from '../../model/snapshot.js';
import { yieldIfBusy } from '../../util/yield.js';
import type { WorkerServices } from './services.js';

export function sourcesOf({ cluster, clock }: WorkerServices, snapshot: Snapshot): Sources {
  return { snapshot, lookup: cluster.lookup, now: clock.now(), giveWay: yieldIfBusy };
}
