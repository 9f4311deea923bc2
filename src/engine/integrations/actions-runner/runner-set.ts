import { type Labels, labelOf } from '../../../model/labels.js';
import type { Owner } from '../../../model/reference.js';

const RUNNER_SETS = [
  { runner: 'EphemeralRunner', kind: 'AutoscalingRunnerSet', label: 'actions.github.com/scale-set-name' },
  { runner: 'Runner', kind: 'RunnerDeployment', label: 'runner-deployment-name' },
];

/** Each of GitHub's runner pods has an owner of its own, and a label that names the set which they all belong to. */
export function runnerSetOf(owner: Owner, labels: Labels): Omit<Owner, 'uid'> | undefined {
  const set = RUNNER_SETS.find(({ runner }) => runner === owner.kind && owner.apiVersion.startsWith('actions.'));
  const name = set && labelOf(labels, set.label);
  return name ? { apiVersion: owner.apiVersion, kind: set.kind, name } : undefined;
}
