import { BIND_COMPLETED_ANNOTATION } from '../../model/claim.js';
import { labelOf } from '../../model/labels.js';
import type { Claim, StorageClass, Volume } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';

export const DEFAULT_CLASS_ANNOTATION = 'storageclass.kubernetes.io/is-default-class';
const BETA_DEFAULT_CLASS_ANNOTATION = 'storageclass.beta.kubernetes.io/is-default-class';

/** Of several defaults, the newest counts. */
export function defaultClass({ tables }: Snapshot): StorageClass | undefined {
  const isDefault = ({ metadata }: StorageClass) =>
    [DEFAULT_CLASS_ANNOTATION, BETA_DEFAULT_CLASS_ANNOTATION].some(
      (key) => labelOf(metadata.annotations, key) === 'true',
    );
  return tables.storageClasses
    .all()
    .filter(isDefault)
    .sort((a, b) => (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''))[0];
}

export function annotated(claim: Claim, key: string, value: string): Claim {
  return { ...claim, metadata: { ...claim.metadata, annotations: { ...claim.metadata.annotations, [key]: value } } };
}

export function reservationFor({ apiVersion, kind, metadata: { namespace, name } }: Claim) {
  return { apiVersion, kind, namespace, name };
}

/** The two as they are once Kubernetes has bound them. */
export function boundPair(claim: Claim, volume: Volume): [Claim, Volume] {
  const status = { phase: 'Bound' };
  return [
    {
      ...annotated(claim, BIND_COMPLETED_ANNOTATION, 'yes'),
      spec: { ...claim.spec, volumeName: volume.metadata.name },
      status,
    },
    { ...volume, spec: { ...volume.spec, claimRef: reservationFor(claim) }, status },
  ];
}
