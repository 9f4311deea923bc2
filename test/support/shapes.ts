import { CONTROL_PLANE, deployment, node, revision, withPods } from './objects.js';

/* Recurring pieces of the engine tests' clusters. The workload under test is `shop/api`. */

export const API = 'shop/deployment/api';

export const controlPlane = (name = 'control') =>
  node(name, { labels: { [CONTROL_PLANE]: '' }, taints: [`${CONTROL_PLANE}:NoSchedule`] });

export const cordoned = (name, options = {}) =>
  node(name, { ...options, cordoned: true, taints: ['node.kubernetes.io/unschedulable:NoSchedule'] });

/** `shop/api` with a pod for each entry: a node's name, or null for one that is unscheduled. */
export const api = (shape, pods = [null]) =>
  withPods(deployment('shop/api', { replicas: pods.length, ...shape }), pods);

/** `shop/api` in a rollout from `before`, whose pods run on `nodes`, to `after`, whose one pod is unscheduled. */
export function rollingApi(before, after, nodes, newPod = null) {
  const [old, current] = [before, { image: 'example.test/app:2', ...after }].map((shape) =>
    deployment('shop/api', { replicas: nodes.length, ...shape }),
  );
  return [current, revision(old, 1, nodes), revision(current, 2, [newPod])];
}

export const spread = (topologyKey, more = {}) => ({
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'api' } },
      ...more,
    },
  ],
});

const required =
  (kind) =>
  (topologyKey, matchLabels = { app: 'api' }, more = {}) => ({
    affinity: {
      [kind]: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels }, ...more }],
      },
    },
  });
export const apartBy = required('podAntiAffinity');
export const besideBy = required('podAffinity');

export const nodeAffinity = (...terms) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })),
      },
    },
  },
});

/** The fixes that a button could apply. */
export const applicable = ({ fixes }) => fixes.filter(({ steps, proof }) => steps.length > 0 && proof !== 'unproven');

/** What a fix writes, as `path` to value; a removal has no value. */
export const writesOf = ({ steps }) =>
  Object.fromEntries(
    steps
      .flatMap(({ body = [] }) => body.filter(({ op }) => op !== 'test'))
      .map(({ path, value }) => [path.replace('/spec/template/spec/', ''), value]),
  );
