import { HOSTNAME } from '../../support/objects.js';
import { grow, isScalable, scenarioNode, setAffinity, specOf, termOver } from './scenario.js';

function loss(prepare, keeps) {
  return {
    when: isScalable,
    later: true,
    losesNodes: true,
    prepare,
    inject(scenario, random) {
      scenario.lost = scenario.nodes.filter((node, index) => !keeps(node, index));
      scenario.nodes = scenario.nodes.filter(keeps);
      // People restart what is stuck, which leaves its template without a past.
      if (random.chance(0.5)) scenario.workload.spec.template.metadata.annotations = { restarted: 'yes' };
    },
  };
}

/** After these, no fix may change the workload's template. */
export const LOSSES = {
  'pool deleted': loss(
    ({ id, nodes, workload }) => {
      nodes.push(
        ...[0, 1].map((index) =>
          scenarioNode(id, `vault-${index}`, { cpu: 8, zone: 'zone-a', labels: { pool: 'vault' } }),
        ),
      );
      specOf(workload).nodeSelector = { pool: 'vault' };
    },
    ({ metadata }) => metadata.labels.pool !== 'vault',
  ),
  'node lost under anti-affinity': loss(
    (scenario) => {
      setAffinity(scenario, { podAntiAffinity: termOver(HOSTNAME) });
      grow(scenario, scenario.nodes.length);
    },
    (_, index) => index > 0,
  ),
};
