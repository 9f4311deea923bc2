import { formatRequirement } from '../../model/labels.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import { podRef } from '../../model/reference.js';
import { formatTaint } from '../../model/taints.js';
import { agree, count, kinded, list, NOTHING, named, plain, say, type Text } from '../../model/text.js';
import type { Blocker, DeviceBlocker } from '../filters/blocker.js';
import { describeShortage } from './room.js';

function describeDevices({ reason, name, devices, demand, taint, failure }: DeviceBlocker): Text {
  switch (reason) {
    case 'claim-missing':
      return say`is ruled out because ResourceClaim ${name} does not exist`;
    case 'claim-deleting':
      return say`is ruled out because ResourceClaim ${name} is being deleted`;
    case 'claim-not-owned':
      return say`is ruled out because ResourceClaim ${name} belongs to another pod`;
    case 'template-missing':
      return say`is ruled out because ResourceClaimTemplate ${name} does not exist`;
    case 'class-missing':
      return say`is ruled out because DeviceClass ${name} does not exist`;
    case 'drivers-conflict':
      return say`is ruled out because a request for class ${name} selects two different drivers`;
    case 'no-driver':
      return say`has no device of class ${name}`;
    case 'no-match':
      return say`has devices of class ${name}, but none that ${demand?.source ?? name} selects`;
    case 'selector-fails':
      return say`has a device without ${failure?.missingKey ?? ''}, which a selector for ${demand?.source ?? name} reads`;
    case 'devices-tainted':
      return say`has free devices of class ${name}, but with the untolerated taint ${formatTaint(taint ?? {})}`;
    case 'devices-taken':
      return devices
        ? say`has too few free devices of class ${name}: ${devices.needed} needed, ${devices.free} free of ${devices.total}`
        : say`has too few free devices of class ${name}`;
    case 'allocated-elsewhere':
      return say`cannot reach the devices allocated to ResourceClaim ${name}`;
  }
}

const DOMAINS = new Map([
  [HOSTNAME_LABEL, 'node'],
  [ZONE_LABEL, 'zone'],
  ['topology.kubernetes.io/region', 'region'],
]);

/** "node" or "zone" for the usual topology keys; any other is shown as it is. */
export function domainWord(topologyKey: string): Text {
  const word = DOMAINS.get(topologyKey);
  return word ? plain(word) : say`${topologyKey}`;
}

function besideHolder({ topologyKey, holder }: { topologyKey: string; holder: Pod }): Text {
  const pod = named(podRef(holder));
  return topologyKey === HOSTNAME_LABEL
    ? say`already runs ${pod}`
    : say`is in the same ${domainWord(topologyKey)} as ${pod}`;
}

const CLAIM_FAULTS = {
  'claim-missing': 'does not exist',
  'claim-deleting': 'is being deleted',
  'claim-not-owned': 'belongs to another pod',
  'claim-unbound': 'is not bound',
  'class-missing': 'names a StorageClass that does not exist',
  'volume-missing': 'names a volume that does not exist',
};

/** Completes a sentence that starts with the node: "is cordoned", "has the untolerated taint ...". */
export function describeBlocker(blocker: Blocker): Text {
  if (blocker.plugin === 'DynamicResources') return describeDevices(blocker);
  switch (blocker.reason) {
    case 'cordoned':
      return say`is cordoned`;
    case 'other-node':
      return say`is not ${blocker.wanted}, which the pod names`;
    case 'untolerated':
      return say`has the untolerated ${agree(blocker.taints.length, 'taint', 'taints')} ${list(blocker.taints.map(formatTaint), 3)}`;
    case 'not-selected':
      return say`does not match ${list(blocker.unmet.map(formatRequirement), 3)}`;
    case 'port-taken':
      return say`has host port ${blocker.port.port}/${plain(blocker.port.protocol.replace(/\W/g, ''))} taken by ${kinded(podRef(blocker.holder))}`;
    case 'insufficient':
      return describeShortage(blocker);
    case 'disk-in-use':
      return say`has the disk of volume ${blocker.volume} in use by ${kinded(podRef(blocker.holder))}`;
    case 'single-pod-claim-in-use':
      return say`is ruled out because ${kinded(podRef(blocker.holder))} uses the ReadWriteOncePod claim ${blocker.claim}`;
    case 'limit-reached':
      return say`is at its limit of ${blocker.driver} volumes: ${blocker.attached} of ${blocker.limit} attached, ${blocker.needed} more needed`;
    case 'driver-missing':
      return say`lacks the CSI driver ${blocker.driver}`;
    case 'feature-missing':
      return say`does not declare the feature ${blocker.feature.name}`;
    case 'volume-elsewhere':
      return say`cannot reach volume ${blocker.volume} of claim ${blocker.claim}, which needs ${list(blocker.unmet.map(formatRequirement), 3)}`;
    case 'claim-selected-other-node':
      return say`is not ${blocker.selected}, for which claim ${blocker.claim} is being provisioned`;
    case 'no-volume':
      return say`has no available volume for claim ${blocker.claim}`;
    case 'topology-not-allowed':
      return say`is outside the allowed topologies of the class of claim ${blocker.claim}`;
    case 'no-capacity':
      return say`has too little free storage for claim ${blocker.claim}`;
    case 'missing-label':
      return say`lacks the label ${blocker.topologyKey}, over which the pod spreads`;
    case 'skew': {
      const { topologyKey, domain, counts, minimum, maxSkew } = blocker;
      const here = count(counts.get(domain) ?? 0, 'matching pod');
      return say`would break the spread: ${`${topologyKey}=${domain}`} has ${here}, the minimum is ${minimum}, and maxSkew is ${maxSkew}`;
    }
    case 'affinity':
      return blocker.missingLabel
        ? say`lacks the label ${blocker.topologyKey}, which the pod's affinity needs`
        : say`has none of the pods that this one must run beside${blocker.topologyKey === HOSTNAME_LABEL ? NOTHING : say` in its ${domainWord(blocker.topologyKey)}`}`;
    case 'anti-affinity':
      return say`${besideHolder(blocker)}, which the pod's anti-affinity avoids`;
    case 'existing-anti-affinity':
      return say`${besideHolder(blocker)}, whose anti-affinity keeps this pod away`;
    default:
      return say`is ruled out because claim ${blocker.claim} ${plain(CLAIM_FAULTS[blocker.reason])}`;
  }
}
