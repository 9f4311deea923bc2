import type { ClusterEvent } from '../../../model/event.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import { findCsiWorkloads } from '../addons/csi-workloads.js';
import { readyAt } from './containers.js';
import { DRIVER_UNREGISTERED, volumeFault } from './setup.js';

export function isDriverRegistered({ snapshot }: CauseContext, driver: string, nodeName: string): boolean | undefined {
  const csiNode = snapshot.tables.csiNodes.get(nodeName);
  return csiNode && (csiNode.spec.drivers ?? []).some(({ name }) => name === driver);
}

export interface MissedDriver {
  readonly driver: string;
  readonly event: ClusterEvent;
  /** When its plugin's pod on the node became ready; undefined if there is no such pod. */
  readonly pluginReadyAt: number | undefined;
  /** It has registered since the kubelet last missed it, and its plugin is not down. */
  readonly hasArrived: boolean;
}

/** A plugin needs a moment after its start to register. */
export const REGISTRATION_TIME = 60_000;

/** The CSI driver that the kubelet did not find on the pod's node, and what has become of it. */
export const missedDriverOf = memoize(async (context: CauseContext): Promise<MissedDriver | undefined> => {
  const { snapshot, record } = context;
  const { nodeName = '' } = record;
  const event = volumeFault(context, 'driver')?.event;
  const driver = DRIVER_UNREGISTERED.exec(event?.message ?? '')
    ?.slice(1)
    .find(Boolean);
  if (!event || !driver) return undefined;
  const { nodePlugins } = await findCsiWorkloads(context, driver);
  const plugin = snapshot
    .podsOn(nodeName)
    .find((pod) => pod.ready && nodePlugins.some(({ workload }) => workload.uid === pod.owner?.uid));
  const pluginReadyAt = plugin && (await readyAt(context, plugin));
  const isNewer =
    pluginReadyAt === undefined ? nodePlugins.length === 0 : event.lastAt < pluginReadyAt + REGISTRATION_TIME;
  return {
    driver,
    event,
    pluginReadyAt,
    hasArrived: isNewer && isDriverRegistered(context, driver, nodeName) === true,
  };
});
