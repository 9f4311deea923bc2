import { explain } from '../../support/explain.js';
import { deployment, event, minutesAgo, object, withPods } from '../../support/objects.js';
import { conditions } from '../causes/add-ons.js';

export function nodePool(name, { labels, limits, status, minutes = 600, version = 'v1', ...spec } = {}) {
  return object(`karpenter.sh/${version}`, 'NodePool', name, {
    metadata: { creationTimestamp: minutesAgo(minutes) },
    spec: { limits, template: { metadata: { labels }, spec } },
    status,
  });
}

export function nodeClaim(pool, minutes, states, { suffix = 'x7k2p', ...status } = {}) {
  return object('karpenter.sh/v1', 'NodeClaim', `${pool}-${suffix}`, {
    labels: { 'karpenter.sh/nodepool': pool },
    metadata: { creationTimestamp: minutesAgo(minutes) },
    status: { conditions: conditions(states), ...status },
  });
}

export const api = (pods, options?) =>
  withPods(deployment('shop/api', { replicas: pods.length, requests: { cpu: '3' }, ...options }), pods);

/** Karpenter's events about each of a workload's pods that have no node. */
const said = (objects, ...details) =>
  objects.filter(({ kind, spec }) => kind === 'Pod' && !spec.nodeName).map((pod) => event(pod, ...details));

export const refusal = (objects, message, more?) =>
  said(objects, 'FailedScheduling', `Failed to schedule pod, ${message}`, { source: 'karpenter', ...more });

export const nomination = (objects, claim, minutes) =>
  said(objects, 'Nominated', `Pod should schedule on: nodeclaim/${claim}`, {
    source: 'karpenter',
    type: 'Normal',
    minutes,
  });

export const ask = (...objects) => explain('shop/deployment/api', objects);
