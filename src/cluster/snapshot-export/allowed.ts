/** Annotations whose values Kubernetes or an add-on sets and the engine reads. Any other value is hidden. */
export const KEPT_ANNOTATIONS = new RegExp(
  `^(${[
    'why-pending',
    '(pv|volume|volumes|storageclass|deployment|batch|storage|resource)\\.(alpha\\.|beta\\.)?kubernetes\\.io/',
    'kubectl\\.kubernetes\\.io/restartedAt$',
    'kubernetes\\.io/config\\.(source|mirror)$',
    'scheduler\\.alpha\\.kubernetes\\.io/',
    'cluster-autoscaler\\.kubernetes\\.io/',
    'openshift\\.io/node-selector$',
    'kubernetes\\.io/limit-ranger$',
    'vpaUpdates$',
    'autoscaling\\.keda\\.sh/',
    'karpenter\\.sh/',
    'kueue\\.x-k8s\\.io/',
    'scheduling\\.(k8s\\.io|volcano\\.sh)/',
    '(stork|operator)\\.libopenstorage\\.org/',
    'sidecar\\.istio\\.io/(inject|status|proxy(CPU|Memory)(Limit)?)$',
    'linkerd\\.io/(inject|proxy-version|created-by)$',
    'descheduler\\.alpha\\.kubernetes\\.io/',
    'argocd\\.argoproj\\.io/tracking-id$',
    'argocd\\.argoproj\\.io/(sync-options|skip-reconcile)$',
    '(kustomize|helm)\\.toolkit\\.fluxcd\\.io/(reconcile|ssa|driftDetection)$',
    'configmanagement\\.gke\\.io/(managed|source-path)$',
    'meta\\.helm\\.sh/release-name(space)?$',
  ].join('|')})`,
);

/** Free-form maps, and the keys in them whose values are kept. */
export const OPEN_MAPS = /^(parameters|volumeAttributes|options)$/;
export const KEPT_OPTIONS = /^(backend|repl|type|fsType|zones?|csi\.storage\.k8s\.io\/fstype)$/;

/** Fields of the built-in kinds that no cause reads, and that are large or may hold a secret. */
export const DROPPED_FIELDS = new Set([
  'images',
  'httpHeaders',
  'gitRepo',
  'mountOptions',
  'caBundle',
  'opaque',
  'attachmentMetadata',
  'imageID',
  'containerID',
]);

/** Fields of Argo CD's and Flux's objects of which a snapshot tells only that they are set. */
export const HIDDEN_SETTINGS = /^(values|valuesObject|parameters|patches|postRenderers|substitute|commonAnnotations)$/;
export const DEPLOYING_GROUP = /^(argoproj\.io|\w+\.toolkit\.fluxcd\.io)$/;

const inSpec = (...names: string[]) => names.map((name) => `spec.${name}`);
const WHOLE = ['spec', 'status'];
const SOURCES = ['source', 'sources'].flatMap((key) =>
  [
    ...['repoURL', 'path', 'chart', 'targetRevision', 'ref', 'directory', 'plugin.name', 'kustomize'],
    ...[
      'releaseName',
      'namespace',
      'valueFiles',
      'ignoreMissingValueFiles',
      'values',
      'valuesObject',
      'parameters',
    ].map((name) => `helm.${name}`),
  ].map((name) => `spec.${key}.${name}`),
);

/** The fields kept of custom resources, by group or `Kind.group`, besides their metadata and conditions. */
export const CUSTOM_FIELDS: Readonly<Record<string, readonly string[]>> = {
  'NodePool.karpenter.sh': WHOLE,
  'NodeClaim.karpenter.sh': WHOLE,
  'Provisioner.karpenter.sh': [
    ...['requirements', 'taints', 'startupTaints', 'labels', 'limits', 'weight', 'providerRef'].map(
      (key) => `spec.${key}`,
    ),
    'status',
  ],
  'PodMetrics.metrics.k8s.io': ['containers'],
  'kueue.x-k8s.io': WHOLE,
  'VerticalPodAutoscaler.autoscaling.k8s.io': WHOLE,
  'ScaledObject.keda.sh': ['scaleTargetRef', 'minReplicaCount', 'idleReplicaCount', 'triggers.type'].map(
    (key) => `spec.${key}`,
  ),
  'Scheduler.config.openshift.io': ['spec.defaultNodeSelector'],
  'scheduling.volcano.sh': WHOLE,
  'StorageNode.core.libopenstorage.org': ['status'],
  'Application.argoproj.io': [
    ...SOURCES,
    ...inSpec('syncPolicy', 'destination', 'ignoreDifferences'),
    'status.resources',
  ],
  'Kustomization.kustomize.toolkit.fluxcd.io': inSpec(
    'path',
    'suspend',
    'sourceRef',
    'targetNamespace',
    'namePrefix',
    'nameSuffix',
    'images',
    'components',
    'patches',
    'postBuild',
  ),
  'HelmRelease.helm.toolkit.fluxcd.io': inSpec(
    'suspend',
    'driftDetection',
    'releaseName',
    'targetNamespace',
    'chart',
    'chartRef',
    'valuesFrom',
    'values',
    'postRenderers',
  ),
  'source.toolkit.fluxcd.io': inSpec('url', 'ref', 'chart', 'version', 'sourceRef', 'valuesFiles'),
  'ExternalSecret.external-secrets.io': ['spec.target.name'],
  'Certificate.cert-manager.io': ['spec.secretName'],
  'SealedSecret.bitnami.com': ['spec.template.metadata.name'],
};

export const BUILT_IN_GROUP =
  /^(|apps|batch|policy|autoscaling|(storage|scheduling|resource|node|coordination|discovery|admissionregistration)\.k8s\.io)$/;

/** What is kept of the spec of any other custom resource, at any depth: it may own pods. */
export const PLACEMENT_KEYS =
  /^(nodeSelector|affinity|tolerations|topologySpreadConstraints|priorityClassName|schedulerName|requests|limits|cpu|memory|cores|coreRequest|replicas|name|groupName)$/;
