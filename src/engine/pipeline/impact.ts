import { isActive, isPending } from '../../model/pod.js';
import { agree, count, plain, say, type Text } from '../../model/text.js';
import type { CauseContext } from './context.js';
import type { Impact } from './diagnosis.js';
import { controllersShortOfPods, missingPods } from './subject.js';

function summarise({ service, desired, serving, stuck }: Omit<Impact, 'summary'>, noun: string): Text {
  if (desired === 0) return plain('No pod is wanted at present.');
  if (!service) return say`${serving} of ${count(desired, 'pod')} running.`;
  if (serving < desired || stuck === 0) return say`${Math.min(serving, desired)} of ${count(desired, noun)} serving.`;
  return say`${desired} of ${count(desired, noun)} serving; only the rollout's ${agree(stuck, 'surge pod is', 'surge pods are')} stuck.`;
}

export function impactOf({ workload, record, snapshot, stage }: CauseContext): Impact<Text> {
  const siblings = workload ?? record.owner;
  const cached = siblings ? snapshot.podsOf(siblings).filter((pod) => pod.name !== record.name) : [];
  // The pod itself was read live, and may be newer than the cache.
  const pods = (stage === 'not-created' ? cached : [record, ...cached]).filter(isActive);
  const uncreated = workload
    ? controllersShortOfPods(workload, snapshot).reduce((sum, controller) => sum + missingPods(controller, snapshot), 0)
    : 0;
  const runs = workload?.kind === 'CronJob' ? snapshot.childrenOf(workload) : workload && [workload];
  const counts = {
    service: workload !== undefined && workload.kind !== 'Job' && workload.kind !== 'CronJob',
    desired: runs?.reduce((sum, run) => sum + run.desired, 0) ?? pods.length,
    serving: pods.filter((pod) => pod.ready).length,
    stuck: stage === 'not-created' ? uncreated : pods.filter(isPending).length,
  };
  return { ...counts, summary: summarise(counts, workload?.kind === 'DaemonSet' ? 'pod' : 'replica') };
}
