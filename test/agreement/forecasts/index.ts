import { binary } from '../../support/binaries.js';
import { startControlPlane } from '../../support/control-plane.js';
import { startKubelet } from '../../support/kubelet.js';
import { Random } from '../filters/random.js';
import { Observer } from './observer.js';
import { COMMON, PROVISIONER, randomDisruption, randomRelease } from './scenario.js';
import { runTrial } from './trial.js';

const SIDE_BY_SIDE = 20;

const isWrong = ({ verdict, wentThrough }) =>
  verdict === 'stuck' ? wentThrough : (verdict === 'fits' || verdict === 'untouched') && !wentThrough;

/** Asks about random releases, and half as many drains and losses, then carries each out on one real control plane. */
export async function runForecastAgreement({ version, releases, seed }) {
  const plane = await startControlPlane({ version, apiserverFlags: ['--enable-admission-plugins=PodNodeSelector'] });
  const { admin } = plane;
  const kubelet = startKubelet(admin, { provisioner: PROVISIONER, startupMs: 0 });
  const observer = new Observer(admin);
  try {
    const { gitVersion } = await admin.request('GET', '/version');
    const common = await Promise.all(COMMON.map((each) => admin.apply(each)));
    await observer.start();
    const rig = { plane, admin, observer, common, version: gitVersion, kubectl: await binary('kubectl', version) };
    const due = Array.from({ length: Math.ceil(releases * 1.5) }, (_, index) =>
      (index % 3 === 2 ? randomDisruption : randomRelease)(`s${index}`, new Random(seed * 1_000_003 + index * 7919)),
    );
    const trials = [];
    const work = async () => {
      for (let scenario = due.shift(); scenario; scenario = due.shift()) {
        if (trials.push({ ...(await runTrial(rig, scenario)), scenario }) % 50 === 0)
          console.error(`${trials.length} changes so far`);
      }
    };
    await Promise.all(Array.from({ length: SIDE_BY_SIDE }, work));
    const failures = trials.filter((trial) => isWrong(trial) || trial.workloads.some(isWrong));
    return { version: gitVersion, seed, trials, failures };
  } finally {
    observer.stop();
    kubelet.stop();
    await plane.stop();
  }
}

function tally(label, cases) {
  const those = (verdict) => cases.filter((each) => each.verdict === verdict);
  const wrong = (verdict) => those(verdict).filter(isWrong).length;
  const share = ((100 * those('uncertain').length) / Math.max(1, cases.length)).toFixed(1);
  return `${label}: ${cases.length}; fits ${those('fits').length} (got stuck: ${wrong('fits')}), stuck ${those('stuck').length} (went through: ${wrong('stuck')}), uncertain ${those('uncertain').length} (${share}%)`;
}

export function formatForecastAgreement({ version, seed, trials, failures }) {
  const parts = {
    Releases: trials.filter(({ change }) => change === 'release'),
    'Drains and losses': trials.filter(({ change }) => change !== 'release'),
  };
  const listed = (some) => some.flatMap(({ workloads }) => workloads).filter(({ verdict }) => verdict !== 'untouched');
  const all = trials.flatMap(({ workloads }) => workloads);
  const uncertain = all.filter(({ verdict }) => verdict === 'uncertain');
  return [
    `Forecasts on Kubernetes ${version}, seed ${seed}`,
    ...Object.entries(parts).flatMap(([label, some]) => [tally(label, some), tally('  their workloads', listed(some))]),
    `Uncertain workloads that went through: ${uncertain.filter(({ wentThrough }) => wentThrough).length} of ${uncertain.length}`,
    `Workloads that were not listed, and got stuck: ${all.filter((each) => each.verdict === 'untouched' && isWrong(each)).length}`,
    `Stuck workloads whose cause was unknown: ${all.filter(({ verdict, words }) => verdict === 'stuck' && /^(unknown|fits-a-node|$)/.test(words)).length}`,
    ...failures.map(({ id, change, ...detail }) => `FAILED ${id}, a ${change}\n  ${JSON.stringify(detail)}`),
  ].join('\n');
}
