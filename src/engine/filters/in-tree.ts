import { labelOf } from '../../model/labels.js';
import { ZONE_LABEL } from '../../model/node.js';
import type { CsiNode, NodeSelectorTerm, PodVolume, Volume } from '../../model/raw.js';

export const BETA_ZONE_LABEL = 'failure-domain.beta.kubernetes.io/zone';
export const BETA_REGION_LABEL = 'failure-domain.beta.kubernetes.io/region';
export const REGION_LABEL = 'topology.kubernetes.io/region';

type Source = PodVolume | NonNullable<Volume['spec']>;

/** A volume plugin once built into Kubernetes, whose work a CSI driver has taken over. */
export interface InTreePlugin {
  readonly provisioner: string;
  readonly driver: string;
  /** The disk that a volume of this plugin names; undefined for any other volume. */
  diskOf(source: Source): string | undefined;
  /** When its volumes count towards the driver's limit on a node. */
  readonly limited: 'always' | 'if-migrated' | 'never';
  /** The driver's own zone label, to which the scheduler rewrites a volume's zone. */
  readonly zoneLabel?: string;
}

const IN_TREE_PLUGINS: readonly InTreePlugin[] = [
  {
    provisioner: 'kubernetes.io/aws-ebs',
    driver: 'ebs.csi.aws.com',
    diskOf: (source) => source.awsElasticBlockStore?.volumeID.replace(/^aws:\/\/.*\//, ''),
    limited: 'always',
    zoneLabel: 'topology.ebs.csi.aws.com/zone',
  },
  {
    provisioner: 'kubernetes.io/gce-pd',
    driver: 'pd.csi.storage.gke.io',
    diskOf: (source) => source.gcePersistentDisk?.pdName,
    limited: 'always',
    zoneLabel: 'topology.gke.io/zone',
  },
  {
    provisioner: 'kubernetes.io/azure-disk',
    driver: 'disk.csi.azure.com',
    diskOf: (source) => source.azureDisk?.diskURI,
    limited: 'always',
  },
  {
    provisioner: 'kubernetes.io/cinder',
    driver: 'cinder.csi.openstack.org',
    diskOf: (source) => source.cinder?.volumeID,
    limited: 'always',
    zoneLabel: 'topology.cinder.csi.openstack.org/zone',
  },
  {
    provisioner: 'kubernetes.io/portworx-volume',
    driver: 'pxd.portworx.com',
    diskOf: (source) => source.portworxVolume?.volumeID,
    limited: 'if-migrated',
  },
  {
    provisioner: 'kubernetes.io/azure-file',
    driver: 'file.csi.azure.com',
    diskOf: (source) => source.azureFile?.shareName,
    limited: 'never',
  },
  {
    provisioner: 'kubernetes.io/vsphere-volume',
    driver: 'csi.vsphere.vmware.com',
    diskOf: (source) => source.vsphereVolume?.volumePath,
    limited: 'never',
  },
];

export function inTreePluginNamed(provisioner: string): InTreePlugin | undefined {
  return IN_TREE_PLUGINS.find((plugin) => plugin.provisioner === provisioner);
}

export function inTreePluginOf(source: Source | undefined): InTreePlugin | undefined {
  return source && IN_TREE_PLUGINS.find((plugin) => plugin.diskOf(source) !== undefined);
}

/** The CSI driver that does a class's provisioning: the provisioner itself, unless it is an in-tree name. */
export function driverOfProvisioner(provisioner: string): string {
  return inTreePluginNamed(provisioner)?.driver ?? provisioner;
}

/** The CSI driver that serves a PersistentVolume's spec or a pod's inline volume, if one does. */
export function driverOfSource(source: Source | undefined): string | undefined {
  return source?.csi?.driver ?? inTreePluginOf(source)?.driver;
}

/** Whether the node's kubelet says that it hands this plugin's volumes to the CSI driver. */
export function isMigratedOn(plugin: InTreePlugin, csiNode: CsiNode | undefined): boolean {
  const migrated = labelOf(csiNode?.metadata.annotations, 'storage.alpha.kubernetes.io/migrated-plugins');
  return migrated?.split(',').includes(plugin.provisioner) ?? false;
}

/** An in-tree volume's node affinity, translated to the CSI driver's zone label as the scheduler does. */
export function migratedTermsOf(volume: Volume, zoneLabel: string): NodeSelectorTerm[] | undefined {
  const terms = volume.spec?.nodeAffinity?.required?.nodeSelectorTerms;
  const expressions = terms?.flatMap((term) => term.matchExpressions ?? []) ?? [];
  const zoneKeys = [ZONE_LABEL, BETA_ZONE_LABEL];
  const inAffinity = zoneKeys.find((key) => expressions.some((expression) => expression.key === key));
  const zoneKey = inAffinity ?? zoneKeys.find((key) => labelOf(volume.metadata.labels, key) !== undefined);
  if (!zoneKey) return terms;
  const renamed = (key: string) => {
    if (key === zoneKey) return zoneLabel;
    return key === BETA_REGION_LABEL && zoneKey === BETA_ZONE_LABEL ? REGION_LABEL : key;
  };
  const zones = labelOf(volume.metadata.labels, zoneKey)?.split('__');
  const fromLabel = inAffinity ? [] : [{ key: zoneLabel, operator: 'In', values: zones }];
  return (terms ?? [{}]).map((term) => ({
    ...term,
    matchExpressions: [
      ...(term.matchExpressions ?? []).map((one) => ({ ...one, key: renamed(one.key) })),
      ...fromLabel,
    ],
  }));
}
