import type { CauseDefinition } from '../cause.js';
import { configKeyMissing } from './config-key-missing.js';
import { configMapMissing } from './configmap-missing.js';
import { containerNotCreated } from './container-not-created.js';
import { hostPathMissing } from './host-path-missing.js';
import { imageNameInvalid } from './image-name-invalid.js';
import { imageNeverPulled } from './image-never-pulled.js';
import { imageNotFound } from './image-not-found.js';
import { imagePullDenied } from './image-pull-denied.js';
import { imagePullFailed } from './image-pull-failed.js';
import { imagePulling } from './image-pulling.js';
import { imageRateLimited } from './image-rate-limited.js';
import { imageWrongPlatform } from './image-wrong-platform.js';
import { initContainerFailing } from './init-container-failing.js';
import { initContainerRunning } from './init-container-running.js';
import { justStarting } from './just-starting.js';
import { kubeletSilent } from './kubelet-silent.js';
import { nodeGone } from './node-gone.js';
import { podAddressesExhausted } from './pod-addresses-exhausted.js';
import { referenceRestored } from './reference-restored.js';
import { registryUnreachable } from './registry-unreachable.js';
import { registryUntrusted } from './registry-untrusted.js';
import { runAsNonRoot } from './run-as-non-root.js';
import { runtimeHandlerMissing } from './runtime-handler-missing.js';
import { sandboxFailed } from './sandbox-failed.js';
import { secretMissing } from './secret-missing.js';
import { sidecarNotStarted } from './sidecar-not-started.js';
import { startStalled } from './start-stalled.js';

export const startupCauses: CauseDefinition[] = [
  configKeyMissing,
  configMapMissing,
  containerNotCreated,
  hostPathMissing,
  imageNameInvalid,
  imageNeverPulled,
  imageNotFound,
  imagePullDenied,
  imagePullFailed,
  imagePulling,
  imageRateLimited,
  imageWrongPlatform,
  initContainerFailing,
  initContainerRunning,
  justStarting,
  kubeletSilent,
  nodeGone,
  podAddressesExhausted,
  referenceRestored,
  registryUnreachable,
  registryUntrusted,
  runAsNonRoot,
  runtimeHandlerMissing,
  sandboxFailed,
  secretMissing,
  sidecarNotStarted,
  startStalled,
];
