import { explain } from '../../../support/explain.js';
import { deployment, pod, withPods } from '../../../support/objects.js';

export const busy = (on, requests, more?) => pod(`batch/on-${on}`, { on, requests, ...more });

/** The Deployment `shop/api`, by default with one unscheduled pod. */
export const api = (options, pods = [null]) =>
  withPods(deployment('shop/api', { replicas: pods.length, ...options }), pods);

export const ask = (objects, options?) => explain('shop/deployment/api', objects, options);

/** For `api`'s pods: one whose container got these resources at admission. */
export const admittedWith = (resources, ...injected) => ({
  containers: [{ name: 'main', image: 'example.test/app:1', resources }, ...injected],
});

export const buttonsOf = ({ fixes }) => fixes.filter(({ steps }) => steps.length > 0);
