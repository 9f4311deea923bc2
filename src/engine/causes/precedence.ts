import type { Plugin } from '../filters/blocker.js';
import { autoscalerAtMaximum } from '../integrations/cluster-autoscaler/autoscaler-at-maximum.js';
import { autoscalerFailing } from '../integrations/cluster-autoscaler/autoscaler-failing.js';
import { autoscalerNoGroup } from '../integrations/cluster-autoscaler/autoscaler-no-group.js';
import { autoscalerScalingUp } from '../integrations/cluster-autoscaler/autoscaler-scaling-up.js';
import { evicted } from '../integrations/descheduler/evicted.js';
import { evictionLoop } from '../integrations/descheduler/eviction-loop.js';
import { tooFewNodes } from '../integrations/descheduler/too-few-nodes.js';
import { fargateHolds, fargateNoProfile } from '../integrations/eks/fargate.js';
import { nodesOnDemand } from '../integrations/gke/nodes-on-demand.js';
import { karpenterAddingNode } from '../integrations/karpenter/karpenter-adding-node.js';
import { karpenterLaunchFailing } from '../integrations/karpenter/karpenter-launch-failing.js';
import { karpenterNoPool } from '../integrations/karpenter/karpenter-no-pool.js';
import { karpenterPhantomDomains } from '../integrations/karpenter/karpenter-phantom-domains.js';
import { kueueCannotAdmit } from '../integrations/kueue/kueue-cannot-admit.js';
import { kueueQueued } from '../integrations/kueue/kueue-queued.js';
import { sccDenied } from '../integrations/openshift/scc-denied.js';
import { driversStarveExecutors } from '../integrations/spark/drivers-starve-executors.js';
import { storkEvicts } from '../integrations/stork/stork-evicts.js';
import { storkLocalOnly } from '../integrations/stork/stork-local-only.js';
import { storkStorageOffline } from '../integrations/stork/stork-storage-offline.js';
import { volcanoHolds } from '../integrations/volcano/volcano-holds.js';
import { yunikornHolds } from '../integrations/yunikorn/yunikorn-holds.js';
import type { Variant } from '../pipeline/finding.js';
import { deviceClaimMissing } from './capacity/device-claim-missing.js';
import { deviceClassMissing } from './capacity/device-class-missing.js';
import { deviceDriverAbsent } from './capacity/device-driver-absent.js';
import { deviceSelectorsConflict } from './capacity/device-selectors-conflict.js';
import { devicesAllocatedElsewhere } from './capacity/devices-allocated-elsewhere.js';
import { devicesTaken } from './capacity/devices-taken.js';
import { memoryInMillibytes } from './capacity/memory-in-millibytes.js';
import { preemptionUnderWay } from './capacity/preemption-under-way.js';
import { requestUnitTypo } from './capacity/request-unit-typo.js';
import { resourceNotAdvertised } from './capacity/resource-not-advertised.js';
import { shortfallCauses } from './capacity/shortfall-causes.js';
import { unexpectedRequestCauses } from './capacity/unexpected-request.js';
import type { CauseDefinition } from './cause.js';
import { admissionDenied } from './creation/admission-denied.js';
import { claimNotCreated } from './creation/claim-not-created.js';
import { creationFailed } from './creation/creation-failed.js';
import { creationRetrying } from './creation/creation-retrying.js';
import { daemonSetHasNoNodes } from './creation/daemonset-has-no-nodes.js';
import { jobFailed } from './creation/job-failed.js';
import { limitRangeViolated } from './creation/limit-range-violated.js';
import { namespaceTerminating } from './creation/namespace-terminating.js';
import { podSecurityViolated } from './creation/pod-security-violated.js';
import { priorityClassMissing } from './creation/priority-class-missing.js';
import { quotaBlocksRollout } from './creation/quota-blocks-rollout.js';
import { quotaDemandsResources } from './creation/quota-demands-resources.js';
import { quotaExceeded } from './creation/quota-exceeded.js';
import { runtimeClassMissing } from './creation/runtime-class-missing.js';
import { scaledToZero } from './creation/scaled-to-zero.js';
import { serviceAccountMissing } from './creation/service-account-missing.js';
import { waitsForOrdinal } from './creation/waits-for-ordinal.js';
import { webhookDown } from './creation/webhook-down.js';
import { workloadSuspended } from './creation/workload-suspended.js';
import { containerNotCreated } from './health/container-not-created.js';
import { crashLooping } from './health/crash-looping.js';
import { hookFailing } from './health/hook-failing.js';
import { initContainerFailing } from './health/init-container-failing.js';
import { outOfMemory } from './health/out-of-memory.js';
import { podEvicted } from './health/pod-evicted.js';
import { podFailed } from './health/pod-failed.js';
import { podRejected } from './health/pod-rejected.js';
import { probeFailing } from './health/probe-failing.js';
import { readinessGateUnmet } from './health/readiness-gate-unmet.js';
import { sidecarNotStarted } from './health/sidecar-not-started.js';
import { stuckTerminating } from './health/stuck-terminating.js';
import { drainBlocked } from './nodes/drain-blocked.js';
import { noNodes } from './nodes/no-nodes.js';
import { nodeCordoned } from './nodes/node-cordoned.js';
import { nodeFeatureMissing } from './nodes/node-feature-missing.js';
import { nodeLeaving } from './nodes/node-leaving.js';
import { nodeNotReady } from './nodes/node-not-ready.js';
import { nodeUnderPressure } from './nodes/node-under-pressure.js';
import { nodeUninitialized } from './nodes/node-uninitialized.js';
import { nodesRemoved } from './nodes/nodes-removed.js';
import { csiPluginMissing } from './plugins/csi-plugin-missing.js';
import { devicePluginMissing } from './plugins/device-plugin-missing.js';
import { networkPluginMissing } from './plugins/network-plugin-missing.js';
import { heldByTerminatingPod } from './rollouts/held-by-terminating-pod.js';
import { podOutdated } from './rollouts/pod-outdated.js';
import { podSuperseded } from './rollouts/pod-superseded.js';
import { rolloutDeadlock } from './rollouts/rollout-deadlock.js';
import { extenderBlocks } from './schedulers/extender-blocks.js';
import { schedulerAbsent } from './schedulers/scheduler-absent.js';
import { schedulerDown } from './schedulers/scheduler-down.js';
import { schedulerSilent } from './schedulers/scheduler-silent.js';
import { schedulingGated } from './schedulers/scheduling-gated.js';
import { nodeSelectorConflict } from './selectors/node-selector-conflict.js';
import { nodeSelectorUnmatched } from './selectors/node-selector-unmatched.js';
import { selectorNamesTaint } from './selectors/selector-names-taint.js';
import { taintUntolerated } from './selectors/taint-untolerated.js';
import { configKeyMissing } from './startup/config-key-missing.js';
import { configMapMissing } from './startup/configmap-missing.js';
import { hostPathMissing } from './startup/host-path-missing.js';
import { imageNameInvalid } from './startup/image-name-invalid.js';
import { imageNeverPulled } from './startup/image-never-pulled.js';
import { imageNotFound } from './startup/image-not-found.js';
import { imagePullDenied } from './startup/image-pull-denied.js';
import { imagePullFailed } from './startup/image-pull-failed.js';
import { imagePulling } from './startup/image-pulling.js';
import { imageRateLimited } from './startup/image-rate-limited.js';
import { imageWrongPlatform } from './startup/image-wrong-platform.js';
import { initContainerRunning } from './startup/init-container-running.js';
import { justStarting } from './startup/just-starting.js';
import { kubeletSilent } from './startup/kubelet-silent.js';
import { nodeGone } from './startup/node-gone.js';
import { podAddressesExhausted } from './startup/pod-addresses-exhausted.js';
import { referenceRestored } from './startup/reference-restored.js';
import { registryUnreachable } from './startup/registry-unreachable.js';
import { registryUntrusted } from './startup/registry-untrusted.js';
import { runAsNonRoot } from './startup/run-as-non-root.js';
import { runtimeHandlerMissing } from './startup/runtime-handler-missing.js';
import { sandboxFailed } from './startup/sandbox-failed.js';
import { secretMissing } from './startup/secret-missing.js';
import { startStalled } from './startup/start-stalled.js';
import { attachLimitReached } from './storage/attach-limit-reached.js';
import { claimDeleting } from './storage/claim-deleting.js';
import { claimMissing } from './storage/claim-missing.js';
import { claimNotOwned } from './storage/claim-not-owned.js';
import { claimUnbound } from './storage/claim-unbound.js';
import { noDefaultClass } from './storage/no-default-class.js';
import { noMatchingVolume } from './storage/no-matching-volume.js';
import { nodeNameSkipsBinding } from './storage/node-name-skips-binding.js';
import { provisionerAbsent } from './storage/provisioner-absent.js';
import { provisionerDown } from './storage/provisioner-down.js';
import { provisionerSilent } from './storage/provisioner-silent.js';
import { provisioningFailed } from './storage/provisioning-failed.js';
import { selectedNodeStale } from './storage/selected-node-stale.js';
import { storageClassEmpty } from './storage/storage-class-empty.js';
import { storageClassMissing } from './storage/storage-class-missing.js';
import { storageOutOfReach } from './storage/storage-out-of-reach.js';
import { volumeConfinesPod } from './storage/volume-confines-pod.js';
import { volumeHasNoNode } from './storage/volume-has-no-node.js';
import { volumeHeldByNode } from './storage/volume-held-by-node.js';
import { volumeHeldByPod } from './storage/volume-held-by-pod.js';
import { volumeInUse } from './storage/volume-in-use.js';
import { volumeMissing } from './storage/volume-missing.js';
import { volumeMountFailed } from './storage/volume-mount-failed.js';
import { volumeOnItsWay } from './storage/volume-on-its-way.js';
import { volumeOwnershipChanging } from './storage/volume-ownership-changing.js';
import { volumeReleased } from './storage/volume-released.js';
import { volumeReserved } from './storage/volume-reserved.js';
import { volumesApart } from './storage/volumes-apart.js';
import { antiAffinityExhausted } from './topology/anti-affinity-exhausted.js';
import { hostPortTaken } from './topology/host-port-taken.js';
import { podAffinityTargetBlocked } from './topology/pod-affinity-target-blocked.js';
import { podAffinityUnmatched } from './topology/pod-affinity-unmatched.js';
import { repelledByOtherPod } from './topology/repelled-by-other-pod.js';
import { spreadCountsUnusableDomain } from './topology/spread-counts-unusable-domain.js';
import { spreadLabelMissing } from './topology/spread-label-missing.js';
import { spreadSkew } from './topology/spread-skew.js';
import { spreadTooFewDomains } from './topology/spread-too-few-domains.js';
import { fitsANode } from './unexplained/fits-a-node.js';
import { unknown } from './unexplained/unknown.js';

export interface PrecedenceRow {
  /** In their order among themselves. */
  readonly causes: readonly CauseDefinition[];
  /** The row is for findings of this variant. A row without one takes all that have no row of their own. */
  readonly when?: Variant;
  /** Findings further down that only restate this one. They are dropped, with their proposals. */
  readonly supersedes?: readonly CauseDefinition[];
  /** The template is not at fault, so findings further down do not get to change it. */
  readonly keepsTemplate?: true;
  /** Rows that name a filter end their tier, in the order of how many of the nearest nodes that filter rejects. */
  readonly filter?: Plugin;
}

const keepsTemplate = true;

const ROOM = [...unexpectedRequestCauses, ...shortfallCauses];
const NODES_OUT = [drainBlocked, nodeNotReady, nodeLeaving, nodeUninitialized, nodeUnderPressure, nodeCordoned];
const AUTOSCALER_REFUSES = [
  karpenterLaunchFailing,
  karpenterNoPool,
  autoscalerFailing,
  autoscalerAtMaximum,
  autoscalerNoGroup,
];
const NODES_JOINING = [nodeNotReady, nodeUninitialized];
const CRASHES = [initContainerFailing, crashLooping];
const MISSING_CONFIG = [configKeyMissing, configMapMissing, secretMissing];
const NO_NODE_FITS = [...ROOM, noNodes, nodeSelectorUnmatched, nodeSelectorConflict, taintUntolerated, nodesRemoved];
const POD_REFUSED = [
  sccDenied,
  admissionDenied,
  limitRangeViolated,
  podSecurityViolated,
  priorityClassMissing,
  quotaDemandsResources,
  quotaExceeded,
  runtimeClassMissing,
  serviceAccountMissing,
];

/** Every cause, in the order in which findings lead. */
export const PRECEDENCE = {
  /** Nothing else matters until this is mended: no scheduler looks at the pod, or the pod is out of date. */
  overriding: [
    { causes: [namespaceTerminating], supersedes: [creationFailed], keepsTemplate },
    { causes: [kueueCannotAdmit], supersedes: [kueueQueued, workloadSuspended], keepsTemplate },
    { causes: [schedulingGated], keepsTemplate },
    { causes: [kueueQueued], supersedes: [workloadSuspended], keepsTemplate },
    {
      causes: [fargateHolds],
      supersedes: [...NO_NODE_FITS, ...NODES_OUT, ...AUTOSCALER_REFUSES, schedulerSilent],
      keepsTemplate,
    },
    { causes: [schedulerAbsent], supersedes: [schedulerSilent] },
    { causes: [schedulerDown], supersedes: [schedulerSilent], keepsTemplate },
    { causes: [podOutdated, podSuperseded], keepsTemplate },
    { causes: [nodeGone] },
  ],

  /** Another object or system explains the symptom. */
  root: [
    {
      causes: [networkPluginMissing],
      supersedes: [sandboxFailed, nodeNotReady, nodeUninitialized, kubeletSilent],
      keepsTemplate,
    },
    { causes: [csiPluginMissing], supersedes: [volumeMountFailed, nodeUninitialized, volumeHasNoNode], keepsTemplate },
    { causes: [devicePluginMissing], supersedes: [resourceNotAdvertised], keepsTemplate },
    // A rollout would take down the pod that holds the claim, and the data with it.
    { causes: [claimDeleting], keepsTemplate },
    {
      causes: [selectedNodeStale],
      when: 'outage',
      supersedes: [provisioningFailed, provisionerSilent, volumeOnItsWay],
    },
    { causes: [provisionerAbsent, provisionerDown, provisioningFailed] },
    { causes: NODES_OUT, when: 'outage', supersedes: [antiAffinityExhausted, spreadSkew], keepsTemplate },
    { causes: [taintUntolerated, nodeSelectorUnmatched], when: 'outage', keepsTemplate },
    { causes: [volcanoHolds], supersedes: [schedulerSilent], keepsTemplate },
    { causes: [karpenterPhantomDomains], keepsTemplate },
    {
      causes: [karpenterAddingNode, autoscalerScalingUp],
      supersedes: [
        ...NO_NODE_FITS,
        ...NODES_JOINING,
        volumeHasNoNode,
        volumeConfinesPod,
        driversStarveExecutors,
        nodesOnDemand,
        fargateNoProfile,
      ],
      keepsTemplate,
    },
    { causes: [extenderBlocks], when: 'dependency', supersedes: [schedulerSilent] },
    { causes: [selectedNodeStale], supersedes: [provisionerSilent, volumeOnItsWay] },
    {
      causes: [memoryInMillibytes],
      supersedes: [sandboxFailed, volumeMountFailed, containerNotCreated, outOfMemory, ...CRASHES, podFailed],
    },
    { causes: [storkStorageOffline, storkLocalOnly], supersedes: [schedulerSilent, extenderBlocks] },
    { causes: [yunikornHolds], supersedes: [schedulerSilent] },
    { causes: [schedulerSilent, storkEvicts] },
    { causes: [preemptionUnderWay], supersedes: [...ROOM, driversStarveExecutors], keepsTemplate },
    { causes: [driversStarveExecutors], supersedes: ROOM },
    { causes: [kubeletSilent], when: 'outage' },
    {
      causes: AUTOSCALER_REFUSES,
      when: 'empty-pool',
      supersedes: [nodeSelectorUnmatched, taintUntolerated, ...NODES_JOINING, ...ROOM],
      keepsTemplate,
    },
    { causes: NODES_JOINING, when: 'joining', keepsTemplate },
    { causes: [nodesOnDemand], when: 'empty-pool', supersedes: [...NO_NODE_FITS, autoscalerNoGroup], keepsTemplate },
    { causes: [heldByTerminatingPod, volumesApart], keepsTemplate },
    { causes: [volumeHeldByNode], when: 'outage', keepsTemplate },
    { causes: [volumeHeldByPod] },
    { causes: [volumeMountFailed, initContainerRunning], when: 'dependency' },
    { causes: [podAffinityUnmatched], when: 'dependency', keepsTemplate },
    { causes: [quotaBlocksRollout], supersedes: [quotaExceeded, creationFailed] },
    { causes: [podRejected], supersedes: [waitsForOrdinal] },
    { causes: [waitsForOrdinal] },
    { causes: [webhookDown], supersedes: [creationFailed] },
    { causes: [tooFewNodes], keepsTemplate },
    { causes: [evictionLoop], supersedes: [evicted] },
    { causes: [rolloutDeadlock], supersedes: [antiAffinityExhausted, repelledByOtherPod, hostPortTaken, spreadSkew] },
    {
      causes: [nodesRemoved],
      when: 'outage',
      supersedes: [nodeSelectorUnmatched, nodeSelectorConflict],
      keepsTemplate,
    },
    { causes: [volumeHasNoNode], keepsTemplate },
    { causes: [volumeConfinesPod], when: 'outage', keepsTemplate },
    { causes: [volumeConfinesPod] },
  ],

  /** A definite mistake in the pod, or in something that it names. */
  mistake: [
    { causes: [claimMissing, claimNotOwned, volumeMissing, volumeReleased, volumeReserved, noMatchingVolume] },
    { causes: [noDefaultClass, storageClassEmpty, storageClassMissing, storageOutOfReach] },
    { causes: [nodeNameSkipsBinding], supersedes: [provisionerSilent] },
    { causes: [provisionerSilent, volumeInUse] },
    { causes: [nodeSelectorUnmatched, nodeSelectorConflict, spreadLabelMissing], when: 'typo' },
    { causes: [nodesOnDemand], when: 'typo', supersedes: NO_NODE_FITS },
    { causes: [requestUnitTypo], supersedes: ROOM },
    { causes: [podAffinityUnmatched, podAffinityTargetBlocked, taintUntolerated], when: 'typo' },
    { causes: [resourceNotAdvertised], when: 'typo' },
    { causes: [deviceClaimMissing], supersedes: [schedulerSilent] },
    { causes: [deviceClassMissing, deviceSelectorsConflict, selectorNamesTaint] },
    { causes: [spreadCountsUnusableDomain], supersedes: [spreadSkew] },
    { causes: [memoryInMillibytes], when: 'unconfirmed' },
    { causes: MISSING_CONFIG },
    { causes: [hostPathMissing, volumeHeldByNode] },
    { causes: [podAddressesExhausted, runtimeHandlerMissing], supersedes: [sandboxFailed] },
    { causes: [imageNameInvalid, imageNeverPulled, imageNotFound, imagePullDenied, imageRateLimited] },
    { causes: [imageWrongPlatform, registryUnreachable, registryUntrusted, runAsNonRoot, imagePullFailed] },
    { causes: [claimNotCreated, ...POD_REFUSED], supersedes: [creationFailed] },
    { causes: POD_REFUSED, when: 'unconfirmed' },
    { causes: [daemonSetHasNoNodes, stuckTerminating] },
    { causes: [podEvicted] },
  ],

  /** What blocks the pod, where nothing deeper is known. */
  symptom: [
    { causes: [outOfMemory, probeFailing, claimUnbound, volumeMountFailed, sandboxFailed, containerNotCreated] },
    { causes: [...CRASHES, podFailed, hookFailing, sidecarNotStarted, initContainerRunning, imagePulling] },
    { causes: [volumeOwnershipChanging, readinessGateUnmet, kubeletSilent] },
    { causes: [creationRetrying], supersedes: [creationFailed] },
    { causes: [creationFailed, jobFailed, scaledToZero, workloadSuspended] },
    { causes: [autoscalerFailing], when: 'unconfirmed' },
    { causes: [karpenterLaunchFailing, autoscalerFailing], keepsTemplate },
    { causes: [karpenterLaunchFailing, autoscalerFailing], when: 'unfit' },
    { causes: [karpenterNoPool, autoscalerAtMaximum, autoscalerNoGroup] },
    { causes: [karpenterAddingNode, autoscalerScalingUp], when: 'overdue', keepsTemplate },
    { causes: [nodesOnDemand], supersedes: [...NO_NODE_FITS, autoscalerNoGroup], keepsTemplate },
    { causes: [fargateNoProfile], supersedes: NO_NODE_FITS, keepsTemplate },
    { causes: [devicePluginMissing], when: 'unconfirmed', supersedes: [resourceNotAdvertised], keepsTemplate },
    { causes: [nodesRemoved, noNodes], keepsTemplate },
    { causes: [extenderBlocks, nodeSelectorUnmatched, nodeSelectorConflict] },
    { causes: [spreadTooFewDomains, spreadSkew, podAffinityUnmatched, podAffinityTargetBlocked] },
    { causes: NODES_OUT },
    { causes: [attachLimitReached], filter: 'NodeVolumeLimits' },
    { causes: [taintUntolerated], filter: 'TaintToleration' },
    { causes: [spreadLabelMissing], filter: 'PodTopologySpread' },
    { causes: [antiAffinityExhausted, repelledByOtherPod], filter: 'InterPodAffinity' },
    { causes: [hostPortTaken], filter: 'NodePorts' },
    { causes: ROOM, filter: 'NodeResourcesFit' },
    { causes: [deviceDriverAbsent, devicesTaken, devicesAllocatedElsewhere], filter: 'DynamicResources' },
    { causes: [nodeFeatureMissing], filter: 'NodeDeclaredFeatures' },
  ],

  /** Adds to another cause, and leads only when there is none. */
  secondary: [
    { causes: [probeFailing], when: 'incidental' },
    { causes: [claimUnbound, ...MISSING_CONFIG], when: 'unconfirmed' },
    { causes: [extenderBlocks, volcanoHolds, storkLocalOnly], when: 'incidental', supersedes: [schedulerSilent] },
    { causes: [volumeOnItsWay, referenceRestored] },
    { causes: [schedulerSilent, storkEvicts, podOutdated, tooFewNodes], when: 'incidental' },
    { causes: [autoscalerScalingUp], when: 'unconfirmed' },
    { causes: [karpenterAddingNode, autoscalerScalingUp], when: 'incidental' },
    { causes: AUTOSCALER_REFUSES, when: 'incidental' },
    { causes: [...ROOM, deviceDriverAbsent], when: 'incidental' },
    { causes: [evictionLoop], when: 'incidental', supersedes: [evicted] },
    { causes: [evicted] },
  ],

  /** The first of these stands in when there is no other finding. */
  fallback: [{ causes: [justStarting, startStalled, fitsANode, unknown] }],
} satisfies Record<string, PrecedenceRow[]>;
