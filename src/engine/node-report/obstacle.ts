import { formatRequirement } from '../../model/labels.js';
import { NODE_NAME_FIELD } from '../../model/node-affinity.js';
import { CORDON_TAINT, formatTaint } from '../../model/taints.js';
import { list, say, type Text } from '../../model/text.js';
import type { Blocker, DeviceBlocker } from '../filters/blocker.js';
import { resourceWords } from './room.js';

/** Equal for two blockers that differ only in their figures, domains and pods. */
export function kindOf(blocker: Blocker): string {
  switch (blocker.reason) {
    case 'insufficient':
      return blocker.resource;
    case 'untolerated':
      return blocker.taints.map(formatTaint).join();
    case 'not-selected':
      return blocker.unmet.map(formatRequirement).join();
    case 'port-taken':
      return `port ${blocker.port.port}`;
    case 'limit-reached':
      return `limit ${blocker.driver}`;
    case 'driver-missing':
      return `driver ${blocker.driver}`;
    case 'feature-missing':
      return blocker.feature.name;
    default: {
      const about = 'claim' in blocker ? blocker.claim : 'topologyKey' in blocker ? blocker.topologyKey : '';
      return `${blocker.plugin} ${blocker.reason} ${about}`;
    }
  }
}

function describeDeviceObstacle({ reason, name }: DeviceBlocker): Text {
  switch (reason) {
    case 'no-driver':
      return say`no device of class ${name}`;
    case 'no-match':
    case 'drivers-conflict':
      return say`no ${name} device that the pod selects`;
    case 'selector-fails':
      return say`a device that makes the pod's selector fail`;
    case 'devices-tainted':
      return say`${name} devices tainted`;
    case 'devices-taken':
      return say`too few free ${name} devices`;
    case 'allocated-elsewhere':
      return say`out of reach of the devices of ${name}`;
    default:
      return say`${name} missing or unusable`;
  }
}

/** A few words that hold for every node with a blocker of this kind; none where another blocker says the same. */
export function describeObstacle(blocker: Blocker, others: readonly Blocker[]): Text | undefined {
  if (blocker.plugin === 'DynamicResources') return describeDeviceObstacle(blocker);
  switch (blocker.reason) {
    case 'cordoned':
      return say`cordoned`;
    case 'other-node':
      return say`not the node that the pod names`;
    case 'untolerated': {
      const cordoned = others.some(({ reason }) => reason === 'cordoned');
      const taints = blocker.taints.filter(({ key }) => !cordoned || key !== CORDON_TAINT.key);
      return taints.length > 0 ? say`tainted ${list(taints.map(formatTaint), 2)}` : undefined;
    }
    case 'not-selected':
      return blocker.unmet.some(({ key, values }) => key === NODE_NAME_FIELD && values?.length)
        ? say`not the node that the pod is tied to`
        : say`not matching ${list(blocker.unmet.map(formatRequirement), 2)}`;
    case 'port-taken':
      return say`host port ${blocker.port.port} taken`;
    case 'insufficient':
      return blocker.resource === 'pods' ? say`at the pod limit` : say`short of ${resourceWords(blocker.resource)}`;
    case 'disk-in-use':
      return say`the disk of volume ${blocker.volume} in use`;
    case 'single-pod-claim-in-use':
      return say`claim ${blocker.claim} held by another pod`;
    case 'limit-reached':
      return say`at the limit of ${blocker.driver} volumes`;
    case 'driver-missing':
      return say`without the CSI driver ${blocker.driver}`;
    case 'feature-missing':
      return say`without the feature ${blocker.feature.name}`;
    case 'volume-elsewhere':
      return say`out of reach of volume ${blocker.volume}`;
    case 'claim-selected-other-node':
      return say`not the node picked for claim ${blocker.claim}`;
    case 'no-volume':
      return say`no volume for claim ${blocker.claim}`;
    case 'topology-not-allowed':
      return say`outside the topologies allowed for claim ${blocker.claim}`;
    case 'no-capacity':
      return say`too little storage for claim ${blocker.claim}`;
    case 'missing-label':
      return say`without the spread's label ${blocker.topologyKey}`;
    case 'skew':
      return say`would skew the spread over ${blocker.topologyKey}`;
    case 'affinity':
      return say`no pod there that the affinity requires`;
    case 'anti-affinity':
    case 'existing-anti-affinity': {
      const has = (reason: Blocker['reason']) => others.some((other) => other.reason === reason);
      if (has('anti-affinity') && has('existing-anti-affinity'))
        return say`ruled out by the pod's anti-affinity and by another pod's`;
      return has('anti-affinity')
        ? say`ruled out by the pod's anti-affinity`
        : say`ruled out by another pod's anti-affinity`;
    }
    case 'claim-missing':
      return say`claim ${blocker.claim} missing`;
    case 'claim-unbound':
    case 'class-missing':
      return say`claim ${blocker.claim} unbound`;
    default:
      return say`claim ${blocker.claim} unusable`;
  }
}
