/** Annotations whose values Kubernetes or an add-on sets and the engine reads. Any other value is hidden. */
export const KEPT_ANNOTATIONS = new RegExp(
  `^(${[
    'why-pending',
    '(pv|volume|volumes|storageclass|deployment|batch|storage|resource)\\.(alpha\\.|beta\\.)?kubernetes\\.io/',
    'kubectl\\.kubernetes\\.io/restartedAt$',
    'kubernetes\\.io/config\\.(source|mirror)$',
    'scheduler\\.alpha\\.kubernetes\\.io/',
    'cluster-autoscaler\\.kubernetes\\.io/',
    'karpenter\\.sh/',
    'kueue\\.x-k8s\\.io/',
    'scheduling\\.(k8s\\.io|volcano\\.sh)/',
    '(stork|operator)\\.libopenstorage\\.org/',
    'sidecar\\.istio\\.io/(inject|status|proxy(CPU|Memory)(Limit)?)$',
    'linkerd\\.io/(inject|proxy-version|created-by)$',
    'descheduler\\.alpha\\.kubernetes\\.io/',
    'argocd\\.argoproj\\.io/tracking-id$',
    'meta\\.helm\\.sh/release-name(space)?$',
  ].join('|')})`,
);

/** Free-form maps, and the keys in them whose values are kept. */
export const OPEN_MAPS = /^(parameters|volumeAttributes|options)$/;
export const KEPT_OPTIONS = /^(backend|repl|type|fsType|zones?|csi\.storage\.k8s\.io\/fstype)$/;

/** Fields of the built-in kinds that no cause reads, and that are large or may hold a secret. */
export const DROPPED_FIELDS = new Set([
  'managedFields',
  'images',
  'httpHeaders',
  'lifecycle',
  'gitRepo',
  'mountOptions',
  'caBundle',
  'opaque',
  'attachmentMetadata',
  'imageID',
  'containerID',
]);

const WHOLE = ['spec', 'status'];
const SOURCES = ['source', 'sources'].flatMap((key) =>
  ['repoURL', 'path', 'chart'].map((name) => `spec.${key}.${name}`),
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
  'kueue.x-k8s.io': WHOLE,
  'scheduling.volcano.sh': WHOLE,
  'StorageNode.core.libopenstorage.org': ['status'],
  'Application.argoproj.io': [...SOURCES, 'spec.syncPolicy.automated'],
  'Kustomization.kustomize.toolkit.fluxcd.io': ['spec.path', 'spec.suspend', 'spec.sourceRef'],
  'HelmRelease.helm.toolkit.fluxcd.io': ['spec.suspend', 'spec.driftDetection.mode'],
  'GitRepository.source.toolkit.fluxcd.io': ['spec.url'],
  'ExternalSecret.external-secrets.io': ['spec.target.name'],
  'Certificate.cert-manager.io': ['spec.secretName'],
  'SealedSecret.bitnami.com': ['spec.template.metadata.name'],
};

export const BUILT_IN_GROUP =
  /^(|apps|batch|policy|autoscaling|(storage|scheduling|resource|node|coordination|discovery|admissionregistration)\.k8s\.io)$/;
