import { isActive, isPending } from '../../model/pod.js';
import { agree, count, NOTHING, plain, say, type Text } from '../../model/text.js';
import type { Family } from '../facts/owners/family.js';
import type { CauseContext } from './context.js';
import type { Impact } from './diagnosis.js';
import { controllersShortOfPods, missingPods } from './subject.js';

function summarise({ service, desired, serving, stuck }: Omit<Impact, 'summary'>, noun: string): Text {
  if (desired === 0) return service ? plain('It is scaled to zero.') : NOTHING;
  if (!service) return say`${serving} of ${count(desired, 'pod')} running.`;
  if (serving < desired || stuck === 0) return say`${Math.min(serving, desired)} of ${count(desired, noun)} serving.`;
  return say`${desired} of ${count(desired, noun)} serving; only the rollout's ${agree(stuck, 'surge pod is', 'surge pods are')} stuck.`;
}

export function impactOf({ workload, pod, record, snapshot, stage }: CauseContext, family: Family): Impact<Text> {
  const cached = family.pods.filter(({ name }) => name !== record.name);
  // The pod itself was read live, and may be newer than the cache.
  const pods = (stage === 'not-created' ? cached : [record, ...cached]).filter(isActive);
  const uncreated = workload
    ? controllersShortOfPods(workload, snapshot).reduce((sum, controller) => sum + missingPods(controller, snapshot), 0)
    : 0;
  const runs = workload?.kind === 'CronJob' ? snapshot.childrenOf(workload) : workload && family.workloads;
  const isKeptRunning = family.owner !== undefined && (pod.spec.restartPolicy ?? 'Always') === 'Always';
  const counts = {
    service: workload ? workload.kind !== 'Job' && workload.kind !== 'CronJob' : isKeptRunning,
    desired: family.replicas ?? runs?.reduce((sum, run) => sum + run.desired, 0) ?? pods.length,
    serving: pods.filter((pod) => pod.ready).length,
    stuck: stage === 'not-created' ? uncreated : pods.filter(isPending).length,
  };
  return { ...counts, summary: summarise(counts, workload?.kind === 'DaemonSet' ? 'pod' : 'replica') };
}
