import { clusterFull } from './cluster-full.js';
import { daemonSetPodShutOut } from './daemonset-pod-shut-out.js';
import { freeRoomMismatched } from './free-room-mismatched.js';
import { freeRoomScattered } from './free-room-scattered.js';
import { podLimitReached } from './pod-limit-reached.js';
import { remainingNodesLackRoom } from './remaining-nodes-lack-room.js';
import { resourceNotAdvertised } from './resource-not-advertised.js';
import { resourceUsedUp } from './resource-used-up.js';
import { tooBigForAnyNode } from './too-big-for-any-node.js';

/** One for each kind of shortfall. */
export const shortfallCauses = [
  resourceNotAdvertised,
  tooBigForAnyNode,
  daemonSetPodShutOut,
  podLimitReached,
  resourceUsedUp,
  freeRoomScattered,
  freeRoomMismatched,
  clusterFull,
  remainingNodesLackRoom,
];
