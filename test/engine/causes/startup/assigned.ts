import { explain } from '../../../support/explain.js';
import { deployment, event, node, withPods } from '../../../support/objects.js';

/**
 * Diagnoses a Deployment's one pod on `n1`. `events` are `[reason, message, options]`, where
 * the options may name a `container`. The rest shapes the template.
 */
export function explainAssigned({ status, events = [], objects = [], nodes = [node('n1')], options, ...template }) {
  const workload = withPods(deployment('shop/api', template), [{ on: 'n1', status }]);
  const said = events.map(([reason, message, { container, ...more } = {}]) => {
    const made = event(workload.at(-1), reason, message, more);
    if (container) made.involvedObject.fieldPath = `spec.containers{${container}}`;
    return made;
  });
  return explain('shop/api-r1-0', [nodes, workload, said, objects], options);
}

export const forbidden = (kind) => ({ status: 'unknown', gap: { kind, problem: 'forbidden' } });

/** What the first fix that has steps writes, by path. */
export function writesOf(diagnosis, fix = diagnosis.fixes.find(({ steps }) => steps.length > 0)) {
  const operations = fix.steps.flatMap((step) => (step.verb === 'patch' ? step.body : []));
  return Object.fromEntries(operations.filter(({ op }) => op !== 'test').map(({ path, value }) => [path, value]));
}

export const offersSteps = (diagnosis) => diagnosis.fixes.some(({ steps }) => steps.length > 0);
