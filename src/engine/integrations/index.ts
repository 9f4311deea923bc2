import { addonManager } from './addon-manager/manager.js';
import { argoApplication, declaredByApplication } from './argocd/manager.js';
import { configSync } from './config-sync/manager.js';
import { fleetBundle } from './fleet/manager.js';
import { declaredByHelmRelease, fluxHelmRelease } from './flux/helm-release.js';
import { declaredByKustomization, fluxKustomization } from './flux/kustomization.js';
import { helmRelease } from './helm/manager.js';
import { flavorAuthors } from './kueue/flavor-author.js';
import { openShiftAuthors } from './openshift/node-selector.js';
import { sidecarAuthors } from './sidecar-injectors/author.js';
import { LOCAL_ONLY } from './stork/stork-local-only.js';
import { vpaAuthors } from './vpa/author.js';

// What the rest of the engine may ask about outside systems. Their causes are listed in causes/precedence.ts.

export { runnerSetOf } from './actions-runner/runner-set.js';
export { isHostedDriver, platformResource } from './eks/hosted.js';
export { isHostedScheduler, mayHostSchedulers } from './hosted-schedulers/names.js';
export { kedaAtZero } from './keda/scaled-object.js';
export { isQueued, isQueueGate } from './kueue/kueue.js';
export { meshSidecar } from './mesh/injected-proxy.js';
export { roomOnNewNodes, wouldAddNode } from './node-supply.js';
export { policiesBehind } from './policy-engines/policies.js';
export { producerOf } from './secret-operators/producer.js';
export { sparkSizeWrites } from './spark/sizes.js';
export { extenderRefused, storkRejection } from './stork/stork.js';
export { affinityAssistant } from './tekton/affinity-assistant.js';

/** Annotations of a pod template that a click may change. */
export const EDITABLE_ANNOTATIONS = [LOCAL_ONLY];

/** Each recognises the objects that one tool deploys. */
export const MANAGERS = [
  fluxHelmRelease,
  fluxKustomization,
  argoApplication,
  configSync,
  fleetBundle,
  addonManager,
  helmRelease,
];

/** Each reads what one kind of object deploys. */
export const DEPLOYERS = [declaredByApplication, declaredByKustomization, declaredByHelmRelease];

/** Each recognises the fields of a pod that one system writes. */
export const AUTHORS = {
  /** These write into the template too. */
  ofTemplates: [flavorAuthors],
  /** These overrule Kubernetes' own defaults. */
  overruling: [vpaAuthors, openShiftAuthors],
  /** These add containers, to which those defaults then apply. */
  injecting: [sidecarAuthors],
};
