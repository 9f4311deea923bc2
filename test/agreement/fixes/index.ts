import { startControlPlane } from '../../support/control-plane.js';
import { startKubelet } from '../../support/kubelet.js';
import { Random } from '../filters/random.js';
import { ADMISSION_FAULTS } from './admission-faults.js';
import { STORAGE_FAULTS } from './storage-faults.js';
import { runTrial } from './trial.js';

const SIDE_BY_SIDE = 16;

const withOutcome = (trials, ...outcomes) => trials.filter(({ outcome }) => outcomes.includes(outcome));

/**
 * Breaks random workloads on a real control plane until `fixes` simulated fixes have been applied to them. `quick` leaves
 * out quotas, after whose refusals a controller may wait for minutes.
 */
export async function runFixAgreement({ version, fixes, seed, quick = false }) {
  const plane = await startControlPlane({ version, apiserverFlags: ['--enable-admission-plugins=PodNodeSelector'] });
  const kubelet = startKubelet(plane.admin, { startupMs: 0 });
  try {
    const { gitVersion } = await plane.admin.request('GET', '/version');
    const trials = [];
    let started = 0;
    const work = async () => {
      // The second bound ends a run in which the engine offers nothing.
      while (withOutcome(trials, 'cured', 'failed').length < fixes && started < 5 * fixes + SIDE_BY_SIDE) {
        const index = started++;
        const trial = await runTrial(plane.admin, `s${index}`, new Random(seed * 1_000_003 + index * 7919), {
          version: gitVersion,
          quick,
        });
        if (trial && trials.push(trial) % 50 === 0) console.error(`${trials.length} workloads so far`);
      }
    };
    await Promise.all(Array.from({ length: SIDE_BY_SIDE }, work));
    return { version: gitVersion, seed, trials, failures: withOutcome(trials, 'failed', 'moved') };
  } finally {
    kubelet.stop();
    await plane.stop();
  }
}

export function formatFixAgreement({ version, seed, trials, failures }) {
  const count = (...outcomes) => withOutcome(trials, ...outcomes).length;
  const describe = ({ id, kind, faults, isUpdate, causes }) =>
    `${id}: ${kind}, ${faults.join(' + ')}${isUpdate ? ', by an update' : ''}; said ${causes.join(', ')}`;
  const applied = (test) => withOutcome(trials, 'cured', 'failed').filter(test).length;
  const has =
    (kinds) =>
    ({ faults }) =>
      faults.some((name) => name in kinds);
  const curable = count('cured', 'failed', 'by hand', 'modelled', 'missed');
  return [
    `Fixes on Kubernetes ${version}, seed ${seed}`,
    `Workloads that were stuck: ${trials.length}`,
    `Simulated fixes applied: ${count('cured', 'failed')}; did not end with every replica bound: ${count('failed')}`,
    `Of those applied, with two faults: ${applied(({ faults }) => faults.length > 1)}; a storage fault: ${applied(has(STORAGE_FAULTS))}; a refusal at admission: ${applied(has(ADMISSION_FAULTS))}`,
    `Lost their nodes: ${count('kept', 'moved')}; were offered a change to the template: ${count('moved')}`,
    `Curable: ${curable}; got a simulated fix with steps: ${count('cured', 'failed')}, one to make by hand: ${count('by hand')}, only a modelled one: ${count('modelled')}, none: ${count('missed')}`,
    ...withOutcome(trials, 'missed').map((trial) => `No fix for ${describe(trial)}`),
    ...failures.map((trial) => `FAILED ${describe(trial)}\n  ${trial.fix}\n  ${JSON.stringify(trial.detail)}`),
  ].join('\n');
}
