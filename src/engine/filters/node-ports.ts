import { type HostPort, hostPortsOf, type Pod } from '../../model/pod.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import { afterTurnover, type Filter } from './filter.js';

const EVERY_ADDRESS = '0.0.0.0';
const SIDECAR_PORTS_SINCE = 34;

const withPorts = memoize((pods: readonly Pod[]) => pods.filter((pod) => pod.footprint.hostPorts.length > 0));

function clash(a: HostPort, b: HostPort): boolean {
  if (a.port !== b.port || a.protocol !== b.protocol) return false;
  return a.ip === b.ip || a.ip === EVERY_ADDRESS || b.ip === EVERY_ADDRESS;
}

export const nodePorts: Filter = ({ pod, snapshot }) => {
  const counts = (port: HostPort) => !port.sidecar || snapshot.version.minor >= SIDECAR_PORTS_SINCE;
  const wanted = hostPortsOf(pod).filter(counts);
  if (wanted.length === 0) return undefined;
  return (node, turnover) => {
    const others = afterTurnover(withPorts(snapshot.podsOn(node.name)), turnover);
    const blockers: Blocker[] = [];
    for (const port of wanted) {
      const holder = others.find((other) =>
        other.footprint.hostPorts.some((held) => counts(held) && clash(port, held)),
      );
      if (holder) blockers.push({ plugin: 'NodePorts', reason: 'port-taken', port, holder });
    }
    return blockers;
  };
};
