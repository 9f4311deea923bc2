import { labelOf } from '../../../model/labels.js';
import { isActive, type Pod } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { type Snapshot, totalRequests } from '../../../model/snapshot.js';
import { agree, count, kinded, list, named, plain, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { topOwnerOf } from '../../facts/owners/top-owner.js';
import { lacksOnlyRoom, shortfallOf } from '../../facts/shortfall.js';
import type { Verdict } from '../../filters/blocker.js';
import { amountOf, describeMiss, resourceWords, shortagesOf } from '../../node-report/room.js';
import { advise } from '../../proposals/proposal.js';

const APP_LABEL = 'spark-app-selector';
const roleOf = (pod: Pod) => labelOf(pod.labels, 'spark-role');

/** The running pod that made this one and waits for it: its owner, or Spark's driver of the same application. */
function driverOf(pod: Pod, snapshot: Snapshot): Pod | undefined {
  const { owner, namespace, labels } = pod;
  if (owner?.kind === 'Pod') return snapshot.pod(namespace, owner.name);
  const app = labelOf(labels, APP_LABEL);
  if (!app || roleOf(pod) !== 'executor') return undefined;
  return snapshot.podsMatching(namespace, { matchLabels: { [APP_LABEL]: app, 'spark-role': 'driver' } })[0];
}

/** Drivers that have executors waiting for a node and none on one, and the pods of the jobs that are getting on. */
function jobsIn(snapshot: Snapshot, verdicts: readonly Verdict[]) {
  const driversOf = (pods: readonly Pod[]) => new Set(pods.flatMap((pod) => driverOf(pod, snapshot) ?? []));
  const executors = verdicts.flatMap(({ node }) => snapshot.podsOn(node.name)).filter((pod) => driverOf(pod, snapshot));
  const working = driversOf(executors);
  const waiting = driversOf(snapshot.pendingPods.filter((pod) => !pod.nodeName));
  return {
    starved: new Set([...waiting].filter((driver) => driver.nodeName && isActive(driver) && !working.has(driver))),
    working: new Set([...working, ...executors]),
  };
}

function hasRoomWithout(verdict: Verdict, gone: readonly Pod[]): boolean {
  const freed = totalRequests(gone);
  return shortagesOf(verdict).every(
    ({ resource, needed, requested, allocatable }) => needed + requested - (freed[resource] ?? 0n) <= allocatable,
  );
}

export const driversStarveExecutors: CauseDefinition = {
  code: 'drivers-starve-executors',
  meaning:
    "Jobs' driver pods, such as Spark's, hold the room that their own executors need. Each waits for its executors, so none will finish and free any.",
  cure: 'Stop some of the jobs, and from then on limit how many run at once, or schedule each as a gang.',
  stages: ['unscheduled'],
  find(context) {
    const { record, snapshot, placement } = context;
    const own = driverOf(record, snapshot);
    const shortfall = own && shortfallOf(context);
    if (!own || !shortfall || shortfall.tooSmall) return undefined;
    const { starved, working } = jobsIn(snapshot, placement.all);
    const nodes = shortfall.nodes.filter(lacksOnlyRoom);
    const among = (pods: Set<Pod>, { node }: Verdict) => snapshot.podsOn(node.name).filter((pod) => pods.has(pod));
    if (!starved.has(own) || nodes.some((verdict) => hasRoomWithout(verdict, among(working, verdict))))
      return undefined;
    // On each node, the fewest of the other jobs' drivers, newest first, that would leave room for this pod.
    const [toStop] = nodes
      .flatMap((verdict) => {
        const others = among(starved, verdict)
          .filter((driver) => driver !== own)
          .sort((a, b) => b.createdAt - a.createdAt);
        const enough = others.findIndex((_, index) => hasRoomWithout(verdict, others.slice(0, index + 1)));
        return enough < 0 ? [] : [others.slice(0, enough + 1)];
      })
      .sort((a, b) => a.length - b.length);
    if (!toStop) return undefined;

    const { resource } = shortfall.shortage;
    const drivers = nodes.flatMap((verdict) => among(starved, verdict));
    const held = amountOf(resource, totalRequests(drivers)[resource] ?? 0n);
    const jobs = toStop.map((driver) => kinded(topOwnerOf(driver, snapshot) ?? podRef(driver)));
    const executors = plain(roleOf(record) ? 'executors' : 'workers');
    return {
      summary: say`The jobs are deadlocked: ${count(drivers.length, 'driver pod')} ${agree(drivers.length, 'holds', 'hold')} ${held}, and each waits for ${executors} that no longer fit, so none will finish and free room.`,
      chain: [
        say`No node has the ${resourceWords(resource)} for this pod: ${describeMiss(shortfall.nearest)}.`,
        say`Its driver, ${named(podRef(own))}, keeps its own room until its ${executors} have run.`,
        say`So do the other drivers, none of which has any ${executors} on a node.`,
      ],
      proposals: [
        {
          ...advise(
            say`Stop ${agree(jobs.length, 'one job', `${jobs.length} jobs`)} so that this one can run: delete ${list(jobs, 3)}, and submit ${agree(jobs.length, 'it', 'them')} again later`,
          ),
          warnings: [say`A deleted driver loses whatever it has done so far.`],
        },
        advise(
          say`To keep it from recurring, limit how many jobs run at once, or have a queue such as Kueue, Volcano or YuniKorn start each driver together with its ${executors}`,
        ),
        advise(say`Add a node, or keep the drivers on nodes of their own`),
      ],
    };
  },
};
