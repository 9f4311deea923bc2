import { explain } from '../../../support/explain.js';
import { deployment, node, object, withPods } from '../../../support/objects.js';

export const DRIVER = 'store.csi.example.test';
export const driver = (spec = {}) => object('storage.k8s.io/v1', 'CSIDriver', DRIVER, { spec });

export function storageClass(name, { isDefault, late, provisioner = DRIVER, ...rest } = {}) {
  return object('storage.k8s.io/v1', 'StorageClass', name, {
    annotations: isDefault ? { 'storageclass.kubernetes.io/is-default-class': 'true' } : undefined,
    provisioner,
    volumeBindingMode: late ? 'WaitForFirstConsumer' : 'Immediate',
    ...rest,
  });
}

export const localClass = storageClass('local', { provisioner: 'kubernetes.io/no-provisioner', late: true });

export function claim(id, { size = '10Gi', labels, annotations, metadata, phase = 'Pending', ...spec } = {}) {
  return object('v1', 'PersistentVolumeClaim', id, {
    labels,
    annotations,
    metadata,
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } }, ...spec },
    status: { phase },
  });
}

/** `at` is the node label that it requires, as `[key, value]`. */
export function volume(name, { size = '10Gi', at, labels, phase = 'Available', ...spec } = {}) {
  const nodeSelectorTerms = at && [{ matchExpressions: [{ key: at[0], operator: 'In', values: [at[1]] }] }];
  return object('v1', 'PersistentVolume', name, {
    labels,
    spec: {
      capacity: { storage: size },
      accessModes: ['ReadWriteOnce'],
      persistentVolumeReclaimPolicy: 'Retain',
      csi: { driver: DRIVER, volumeHandle: name },
      nodeAffinity: at && { required: { nodeSelectorTerms } },
      ...spec,
    },
    status: { phase },
  });
}

/** A claim and its volume `pv-<name>`; the options shape the volume. */
export function bound(id, { claimed, ...options } = {}) {
  const [namespace, name] = id.split('/');
  const { storageClassName, accessModes = ['ReadWriteOnce'] } = options;
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  const own = claim(id, {
    annotations,
    volumeName: `pv-${name}`,
    phase: 'Bound',
    storageClassName,
    accessModes,
    ...claimed,
  });
  return [
    own,
    volume(`pv-${name}`, { phase: 'Bound', claimRef: { namespace, name, uid: own.metadata.uid }, ...options }),
  ];
}

export const mounts = (...names) =>
  names.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));

/** Diagnoses a Deployment's one pod, which mounts the claim `data`. */
export function explainMounting(objects, { nodes = [node('n1')], pod = null, options, ...template } = {}) {
  const workload = withPods(deployment('shop/api', { volumes: mounts('data'), ...template }), [pod]);
  return explain('shop/api-r1-0', [nodes, workload, objects], options);
}

export const stepsOf = ({ fixes }) =>
  (fixes.find(({ steps }) => steps.length > 0)?.steps ?? []).map(
    ({ verb, target }) => `${verb} ${target.kind}/${target.name}`,
  );
