import { object } from '../../support/objects.js';
import { grow, isScalable, specOf } from './scenario.js';

const hasController = ({ workload }) => workload.kind !== 'Pod';
const resourcesOf = ({ workload }) => specOf(workload).containers[0].resources;

export const ADMISSION_FAULTS = {
  'over a LimitRange': {
    when: hasController,
    prepare: ({ id, policies }) =>
      policies.push(
        object('v1', 'LimitRange', `${id}/ceiling`, {
          spec: { limits: [{ type: 'Container', max: { 'ephemeral-storage': '1Gi' } }] },
        }),
      ),
    inject: (scenario) => Object.assign(resourcesOf(scenario), { limits: { 'ephemeral-storage': '5Gi' } }),
  },
  'ServiceAccount typo': {
    when: hasController,
    prepare: ({ id, objects }) => objects.push(object('v1', 'ServiceAccount', `${id}/reporter`)),
    inject: ({ workload }) => Object.assign(specOf(workload), { serviceAccountName: 'reportr' }),
  },
  'ServiceAccount for nothing': {
    when: hasController,
    inject: ({ workload }) => Object.assign(specOf(workload), { serviceAccountName: 'nobody' }),
  },
  'PriorityClass typo': {
    when: hasController,
    prepare: ({ objects }) => objects.push(object('scheduling.k8s.io/v1', 'PriorityClass', 'everyday', { value: 0 })),
    inject: ({ workload }) => Object.assign(specOf(workload), { priorityClassName: 'everday' }),
  },
  'more replicas than the quota allows': {
    when: isScalable,
    prepare({ id, workload, others, policies }) {
      const hard = { 'count/pods': String(others.length + workload.spec.replicas) };
      policies.push(object('v1', 'ResourceQuota', `${id}/headcount`, { spec: { hard } }));
    },
    inject: (scenario) => grow(scenario, scenario.workload.spec.replicas + 1),
  },
};
