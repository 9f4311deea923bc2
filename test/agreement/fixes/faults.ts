import { CONTROL_PLANE, deployment, HOSTNAME, object, taint, ZONE } from '../../support/objects.js';
import { ADMISSION_FAULTS } from './admission-faults.js';
import { LOSSES } from './losses.js';
import {
  barePod,
  grow,
  isDeployment,
  isNotDaemon,
  isScalable,
  scenarioNode,
  setAffinity,
  specOf,
  spreadOver,
  termOver,
} from './scenario.js';
import { STORAGE_FAULTS } from './storage-faults.js';

const requestsOf = ({ workload }) => specOf(workload).containers[0].resources.requests;
const select = ({ workload }, labels) => {
  specOf(workload).nodeSelector = { ...specOf(workload).nodeSelector, ...labels };
};
const setSpread = ({ workload }, constraint) => {
  specOf(workload).topologySpreadConstraints = [constraint];
};
const taintAll = ({ nodes }, text) => {
  for (const { spec } of nodes) spec.taints = [...spec.taints, taint(text)];
};

/**
 * Ways to break a scenario. `prepare` shapes the healthy state first; `inject` then breaks it, either before anything is
 * created or, always so with `later`, as an update once the workload runs.
 */
export const FAULTS = {
  ...STORAGE_FAULTS,
  ...ADMISSION_FAULTS,
  ...LOSSES,
  'selector value typo': {
    when: isNotDaemon,
    inject: (scenario, random) => select(scenario, { pool: random.pick('highmem', 'High-Mem', 'hihg-mem') }),
  },
  'selector key typo': { when: isNotDaemon, inject: (scenario) => select(scenario, { disktype: 'fast-ssd' }) },
  'selector for nothing': { when: isNotDaemon, inject: (scenario) => select(scenario, { accelerator: 'tensor' }) },
  'node affinity typo': {
    when: isNotDaemon,
    inject(scenario) {
      const nodeSelectorTerms = [
        {
          matchExpressions: [
            { key: 'failure-domain.beta.kubernetes.io/zone', operator: 'In', values: ['zone-a', 'zone-b'] },
          ],
        },
      ];
      setAffinity(scenario, {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
      });
    },
  },
  'missing toleration': { when: isNotDaemon, inject: (scenario) => taintAll(scenario, 'team=search:NoSchedule') },
  'wrong toleration': {
    when: isNotDaemon,
    inject(scenario, random) {
      taintAll(scenario, 'dedicated=batch:NoSchedule');
      specOf(scenario.workload).tolerations = [
        taint(random.pick('dedicated=Batch:NoSchedule', 'dedicated=batch:NoExecute')),
      ];
    },
  },
  'unit typo': {
    inject: (scenario, random) => Object.assign(requestsOf(scenario), random.pick({ cpu: '250' }, { memory: '512Gi' })),
  },
  'large request': {
    inject: (scenario, random) =>
      Object.assign(
        requestsOf(scenario),
        random.pick({ cpu: '3' }, { cpu: '9' }, { memory: '12Gi' }, { memory: '20Gi' }),
      ),
  },
  cordon: {
    when: isNotDaemon,
    inject({ nodes, workload }) {
      for (const { spec } of nodes) spec.unschedulable = true;
      grow({ workload }, workload.spec.replicas + 1);
    },
  },
  'spread over no label': {
    when: isNotDaemon,
    inject: (scenario, random) =>
      setSpread(scenario, spreadOver(random.pick('rack', 'failure-domain.beta.kubernetes.io/zone'))),
  },
  'spread counts control plane': {
    when: isScalable,
    prepare: ({ id, nodes }) =>
      nodes.push(
        scenarioNode(id, 'control', { labels: { [CONTROL_PLANE]: '' }, taints: [`${CONTROL_PLANE}:NoSchedule`] }),
      ),
    inject(scenario, random) {
      setSpread(scenario, spreadOver(HOSTNAME));
      grow(scenario, scenario.nodes.length + random.between(0, 1));
    },
  },
  'spread into a small zone': {
    when: isScalable,
    prepare: ({ id, nodes }) => nodes.push(scenarioNode(id, 'tiny', { zone: 'zone-d', cpu: '50m' })),
    inject(scenario) {
      setSpread(scenario, spreadOver(ZONE));
      grow(scenario, 5);
    },
  },
  'too few domains': {
    when: isScalable,
    inject(scenario) {
      setSpread(scenario, spreadOver(ZONE, { minDomains: 4 }));
      grow(scenario, 4);
    },
  },
  'more replicas than anti-affinity allows': {
    when: isScalable,
    inject(scenario, random) {
      setAffinity(scenario, { podAntiAffinity: termOver(random.pick(HOSTNAME, ZONE)) });
      grow(scenario, scenario.nodes.length + 1);
    },
  },
  'pod affinity typo': {
    when: isNotDaemon,
    prepare: ({ id, nodes, others }) =>
      others.push(barePod(id, 'cache', { role: 'shared-cache' }, { nodeName: nodes[0].metadata.name })),
    inject: (scenario) => setAffinity(scenario, { podAffinity: termOver(ZONE, { role: 'sharedcache' }) }),
  },
  'rollout with one pod per node': {
    when: isDeployment,
    later: true,
    prepare(scenario, random) {
      const { workload, nodes } = scenario;
      if (random.chance(0.5)) setAffinity(scenario, { podAntiAffinity: termOver(HOSTNAME) });
      else specOf(workload).containers[0].ports = [{ containerPort: 80, hostPort: 8080 }];
      workload.spec.strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
      grow(scenario, nodes.length);
    },
    inject: ({ workload }) => Object.assign(specOf(workload).containers[0], { image: 'example.test/app:2' }),
  },
  'rollout at the quota': {
    when: isDeployment,
    later: true,
    prepare({ id, workload, others, policies }) {
      workload.spec.strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
      policies.push(
        object('v1', 'ResourceQuota', `${id}/tight`, {
          spec: { hard: { pods: String(others.length + workload.spec.replicas) } },
        }),
      );
    },
    inject: ({ workload }) => Object.assign(specOf(workload).containers[0], { image: 'example.test/app:2' }),
  },
  'daemon shut out': {
    when: ({ workload }) => workload.kind === 'DaemonSet',
    atBirth: true,
    inject({ id, nodes: [{ metadata, status }], others }) {
      const hog = { nodeSelector: { [HOSTNAME]: metadata.name }, requests: { cpu: status.allocatable.cpu } };
      others.splice(0, others.length, deployment(`${id}/hog`, hog));
    },
  },
  'no pod slots': {
    atBirth: true,
    inject({ nodes }) {
      for (const { status } of nodes) status.allocatable.pods = '0';
    },
  },
};

/** One or two faults that suit the scenario. */
export function chooseFaults(scenario, random) {
  const suitable = Object.entries(FAULTS)
    .map(([name, fault]) => ({ name, ...fault }))
    .filter(({ when }) => when?.(scenario) ?? true);
  const first = random.pick(...suitable);
  const second = random.pick(...suitable);
  const combines =
    second !== first &&
    !first.losesNodes &&
    !second.losesNodes &&
    !(first.mounts && second.mounts) &&
    !(first.atBirth && (second.later || second.atBirth)) &&
    !(first.later && second.atBirth);
  return combines && random.chance(0.5) ? [first, second] : [first];
}
