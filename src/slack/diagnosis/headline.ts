import type { Diagnosis, Stage } from '../../engine/index.js';
import { plural, timeSpan } from '../phrases.js';

const STATES: Partial<Record<Stage, string>> = {
  'not-created': 'not created',
  unscheduled: 'Pending',
  starting: 'Pending',
  unhealthy: 'not ready',
  terminating: 'terminating',
};

/** `namespace/name` of the workload if it is stuck, else of the pod that was asked about. */
export function subjectName({ pod, workload, causes }: Diagnosis): string {
  const subject = causes.length > 0 ? (workload ?? pod) : (pod ?? workload);
  return [subject?.namespace, subject?.name].filter(Boolean).join('/');
}

/** "`shop/checkout`: 3 pods Pending for 14 minutes". Backticks mark the name; it is not yet escaped. */
export function headline(diagnosis: Diagnosis): string {
  const { stage, stuckSince, observedAt, impact, workload } = diagnosis;
  const name = `\`${subjectName(diagnosis)}\``;
  const state = STATES[stage];
  if (!state) return name;
  if (stage === 'not-created' && impact.desired === 0) return `${name}: no pod is wanted now`;
  const unready = impact.desired - impact.serving - impact.stuck;
  const pods = workload ? `${plural(Math.max(1, stage === 'unhealthy' ? unready : impact.stuck), 'pod')} ` : '';
  const time = stuckSince ? ` for ${timeSpan(Date.parse(observedAt) - Date.parse(stuckSince))}` : '';
  return `${name}: ${pods}${state}${time}`;
}

/** Works alone on a lock screen. */
export function notification(diagnosis: Diagnosis, cluster?: string): string {
  return `${headline(diagnosis)}${cluster ? ` in ${cluster}` : ''}. ${diagnosis.summary}`;
}
