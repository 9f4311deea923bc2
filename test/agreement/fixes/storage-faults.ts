import { object, ZONE } from '../../support/objects.js';
import { isNotDaemon, SCENARIO_LABEL, specOf } from './scenario.js';

const SHARED = { accessModes: ['ReadWriteMany'] };

/** Each is of a class of its own, so that no other claim takes it. */
function addVolume({ id, objects }, name, spec = {}) {
  const storageClassName = `${id}-${name}`;
  const own = {
    ...SHARED,
    capacity: { storage: '1Gi' },
    storageClassName,
    nfs: { server: 'files', path: '/' },
    ...spec,
  };
  objects.push(object('v1', 'PersistentVolume', storageClassName, { labels: { [SCENARIO_LABEL]: id }, spec: own }));
  return storageClassName;
}

function addClaim({ id, objects }, name, storageClassName) {
  const spec = { ...SHARED, resources: { requests: { storage: '1Gi' } }, storageClassName };
  objects.push(object('v1', 'PersistentVolumeClaim', `${id}/${name}`, { spec }));
}

function mount({ workload }, claimName) {
  specOf(workload).volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
}

/** The healthy workload mounts a bound claim; `inject` breaks that, or mounts another. */
const fault = (prepare, inject, volume = {}) => ({
  when: isNotDaemon,
  mounts: true,
  prepare(scenario) {
    addClaim(scenario, 'uploads', addVolume(scenario, 'uploads', volume));
    mount(scenario, 'uploads');
    prepare?.(scenario);
  },
  inject,
});

const inFirstZone = {
  nodeAffinity: {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['zone-a'] }] }] },
  },
};

export const STORAGE_FAULTS = {
  'claim name typo': fault(undefined, (scenario) => mount(scenario, 'uplaods')),
  'claim of no class': fault(
    (scenario) => addClaim(scenario, 'cache', `${addVolume(scenario, 'cache')}-fast`),
    (scenario) => mount(scenario, 'cache'),
  ),
  'released volume': fault(
    (scenario) => {
      const claimRef = { namespace: scenario.id, name: 'archive', uid: 'of-a-deleted-claim' };
      addClaim(
        scenario,
        'archive',
        addVolume(scenario, 'archive', { claimRef, persistentVolumeReclaimPolicy: 'Retain' }),
      );
    },
    (scenario) => mount(scenario, 'archive'),
  ),
  'selector away from the volume': fault(
    undefined,
    ({ workload }) =>
      Object.assign(specOf(workload), { nodeSelector: { ...specOf(workload).nodeSelector, [ZONE]: 'zone-b' } }),
    inFirstZone,
  ),
};
