import { argoApplication } from './argocd/manager.js';
import { fluxHelmRelease, fluxKustomization } from './flux/manager.js';
import { helmRelease } from './helm/manager.js';
import { LOCAL_ONLY } from './stork/stork-local-only.js';

// What the rest of the engine may ask about outside systems. Their causes are listed in causes/precedence.ts.

export { isQueued, isQueueGate } from './kueue/kueue.js';
export { meshSidecar } from './mesh/injected-proxy.js';
export { producerOf } from './secret-operators/producer.js';
export { extenderRefused, storkRejection } from './stork/stork.js';

/** Annotations of a pod template that a click may change. */
export const EDITABLE_ANNOTATIONS = [LOCAL_ONLY];

/** Each recognises the objects that one tool deploys. */
export const MANAGERS = [fluxHelmRelease, fluxKustomization, argoApplication, helmRelease];

export { isHostedDriver, platformResource } from './eks/hosted.js';
export { isHostedScheduler, mayHostSchedulers } from './hosted-schedulers/names.js';
