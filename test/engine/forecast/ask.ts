import { forecast, renderForecast } from '../../../src/engine/index.js';
import { sourcesOf } from '../../support/explain.js';
import { HOSTNAME, node, object } from '../../support/objects.js';

export const SHOP = object('v1', 'Namespace', 'shop');
export const nodes = (amount, options = {}) =>
  Array.from({ length: amount }, (_, index) => node(`n${index + 1}`, options));

export const onePerNode = (app) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } },
      ],
    },
  },
});

/** The object as `kubectl apply` leaves it. */
export function asApplied(manifest) {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/** The forecast, with `of` to find a workload by its name. The namespace `shop` exists. */
export async function ask(change, objects, { viewer, ...options } = {}) {
  const release = change.release && JSON.parse(JSON.stringify(change.release));
  const result = renderForecast(await forecast({ ...change, release }, sourcesOf([SHOP, objects], options)), viewer);
  return { ...result, of: (name) => result.workloads.find(({ workload }) => workload.name === name) };
}

export const codeOf = ({ diagnosis }) => diagnosis?.causes[0]?.code;
