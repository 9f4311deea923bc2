/** A rule of the bot's own role. None of them lets it store anything, or read a Secret. */
export interface Permission {
  readonly group: string;
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  /**
   * `required`: there is no useful answer without it. `recommended`: answers list what it hides as not checked.
   * `add-on`: the same, where the add-on is installed. `opt-in`: granted only on request.
   */
  readonly need: 'required' | 'recommended' | 'add-on' | 'opt-in';
  /** What it is read for, as a noun phrase. */
  readonly purpose: string;
}

const WATCH = ['get', 'list', 'watch'];
const READ = ['get', 'list'];
const OWNERS = 'the custom resources that own pods';

function rules(need: Permission['need'], verbs: string[], rows: [string, string[], string][]): Permission[] {
  return rows.map(([group, resources, purpose]) => ({ group, resources, verbs, need, purpose }));
}

/** Every request that the bot makes as itself. */
export const PERMISSIONS: readonly Permission[] = [
  ...rules('required', WATCH, [['', ['pods', 'nodes'], 'what is stuck, and where it could run']]),
  ...rules('recommended', WATCH, [
    ['', ['namespaces'], 'namespace selectors and alert routing'],
    ['', ['events'], 'what the scheduler, kubelets and autoscalers have said'],
    ['', ['persistentvolumeclaims', 'persistentvolumes'], 'volumes'],
    ['apps', ['deployments', 'replicasets', 'statefulsets', 'daemonsets'], 'the workloads that own pods'],
    ['batch', ['jobs', 'cronjobs'], 'the workloads that own pods'],
    [
      'storage.k8s.io',
      ['storageclasses', 'csinodes', 'csidrivers', 'csistoragecapacities', 'volumeattachments'],
      'volume provisioning and attachment',
    ],
    ['scheduling.k8s.io', ['priorityclasses'], 'preemption'],
    [
      'resource.k8s.io',
      ['resourceclaims', 'resourceclaimtemplates', 'resourceslices', 'deviceclasses', 'devicetaintrules'],
      'dynamic resource allocation',
    ],
    ['node.k8s.io', ['runtimeclasses'], 'the overhead and node selector of a runtime'],
    [
      'admissionregistration.k8s.io',
      ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
      'webhooks that refuse or change pods',
    ],
  ]),
  ...rules('recommended', READ, [
    ['', ['configmaps'], 'missing keys, and the settings of schedulers, autoscalers and meshes'],
    ['', ['serviceaccounts', 'limitranges', 'resourcequotas'], 'why pods are not created'],
    ['', ['services'], 'whether a webhook or add-on is being served'],
    ['coordination.k8s.io', ['leases'], 'whether a scheduler or node is alive'],
    ['policy', ['poddisruptionbudgets'], 'blocked drains and the side effects of fixes'],
    ['apps', ['controllerrevisions'], 'what a rollout changed'],
    ['autoscaling', ['horizontalpodautoscalers'], 'why a workload is scaled to zero'],
    [
      'admissionregistration.k8s.io',
      ['mutatingadmissionpolicies', 'mutatingadmissionpolicybindings'],
      'policies that change pods',
    ],
    ['apiextensions.k8s.io', ['customresourcedefinitions'], 'the field of a custom resource that a fix changes'],
  ]),
  ...rules(
    'recommended',
    ['create'],
    [['authorization.k8s.io', ['subjectaccessreviews'], "whether an add-on's ServiceAccount lacks a right"]],
  ),
  ...rules('add-on', WATCH, [['karpenter.sh', ['nodepools', 'nodeclaims', 'provisioners'], 'Karpenter']]),
  ...rules('add-on', READ, [
    ['metrics.k8s.io', ['pods'], 'what running replicas use, beside a question about a request'],
    ['kueue.x-k8s.io', ['workloads', 'localqueues', 'clusterqueues', 'resourceflavors'], 'Kueue'],
    ['autoscaling.k8s.io', ['verticalpodautoscalers'], 'requests that the vertical autoscaler sets'],
    ['keda.sh', ['scaledobjects'], 'why a workload is scaled to zero'],
    ['config.openshift.io', ['schedulers'], "OpenShift's default node selector"],
    ['kyverno.io', ['clusterpolicies', 'policies'], 'policies that change pods'],
    ['mutations.gatekeeper.sh', ['assign'], 'policies that change pods'],
    ['monitoring.coreos.com', ['prometheuses', 'prometheusagents', 'alertmanagers', 'thanosrulers'], OWNERS],
    ['postgresql.cnpg.io', ['clusters', 'poolers'], OWNERS],
    ['kafka.strimzi.io', ['kafkas', 'kafkanodepools', 'kafkaconnects', 'kafkamirrormaker2s', 'kafkabridges'], OWNERS],
    ['core.strimzi.io', ['strimzipodsets'], OWNERS],
    ['argoproj.io', ['rollouts', 'workflows', 'cronworkflows'], OWNERS],
    ['sparkoperator.k8s.io', ['sparkapplications', 'scheduledsparkapplications'], OWNERS],
    ['actions.github.com', ['autoscalingrunnersets', 'ephemeralrunnersets'], OWNERS],
    ['actions.summerwind.dev', ['runnerdeployments', 'runnerreplicasets', 'runnersets'], OWNERS],
    ['cloud.google.com', ['computeclasses'], 'whether a GKE compute class exists'],
    ['scheduling.volcano.sh', ['podgroups', 'queues'], 'Volcano'],
    ['core.libopenstorage.org', ['storagenodes'], 'Portworx and Stork'],
    ['external-secrets.io', ['externalsecrets'], 'what should have written a missing Secret'],
    ['cert-manager.io', ['certificates'], 'what should have written a missing Secret'],
    ['bitnami.com', ['sealedsecrets'], 'what should have written a missing Secret'],
    ['argoproj.io', ['applications'], 'whether Argo CD would revert a fix'],
    ['kustomize.toolkit.fluxcd.io', ['kustomizations'], 'whether Flux would revert a fix'],
    ['helm.toolkit.fluxcd.io', ['helmreleases'], 'whether Flux would revert a fix'],
    [
      'source.toolkit.fluxcd.io',
      ['gitrepositories', 'helmrepositories', 'ocirepositories', 'helmcharts'],
      'the repository in which to make a fix last',
    ],
  ]),
  ...rules('opt-in', ['get'], [['', ['pods/log'], "the last lines of a crashing container's log"]]),
];
