import type { CauseDefinition } from '../cause.js';
import { attachLimitReached } from './attach-limit-reached.js';
import { claimDeleting } from './claim-deleting.js';
import { claimMissing } from './claim-missing.js';
import { claimNotOwned } from './claim-not-owned.js';
import { claimUnbound } from './claim-unbound.js';
import { noDefaultClass } from './no-default-class.js';
import { noMatchingVolume } from './no-matching-volume.js';
import { nodeNameSkipsBinding } from './node-name-skips-binding.js';
import { provisionerAbsent } from './provisioner-absent.js';
import { provisionerDown } from './provisioner-down.js';
import { provisionerSilent } from './provisioner-silent.js';
import { provisioningFailed } from './provisioning-failed.js';
import { selectedNodeStale } from './selected-node-stale.js';
import { storageClassEmpty } from './storage-class-empty.js';
import { storageClassMissing } from './storage-class-missing.js';
import { storageOutOfReach } from './storage-out-of-reach.js';
import { volumeConfinesPod } from './volume-confines-pod.js';
import { volumeHasNoNode } from './volume-has-no-node.js';
import { volumeHeldByNode } from './volume-held-by-node.js';
import { volumeHeldByPod } from './volume-held-by-pod.js';
import { volumeInUse } from './volume-in-use.js';
import { volumeMissing } from './volume-missing.js';
import { volumeMountFailed } from './volume-mount-failed.js';
import { volumeOnItsWay } from './volume-on-its-way.js';
import { volumeReleased } from './volume-released.js';
import { volumeReserved } from './volume-reserved.js';
import { volumesApart } from './volumes-apart.js';

export const storageCauses: CauseDefinition[] = [
  attachLimitReached,
  claimDeleting,
  claimMissing,
  claimNotOwned,
  claimUnbound,
  noDefaultClass,
  noMatchingVolume,
  nodeNameSkipsBinding,
  provisionerAbsent,
  provisionerDown,
  provisionerSilent,
  provisioningFailed,
  selectedNodeStale,
  storageClassEmpty,
  storageClassMissing,
  storageOutOfReach,
  volumeConfinesPod,
  volumeHasNoNode,
  volumeHeldByNode,
  volumeHeldByPod,
  volumeInUse,
  volumeMissing,
  volumeMountFailed,
  volumeOnItsWay,
  volumeReleased,
  volumeReserved,
  volumesApart,
];
