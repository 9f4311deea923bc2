import { z } from 'zod';
import { kindNamed, type Target } from '../../engine/index.js';
import type { ObjectRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';

/** A `Target` as records, jobs and buttons hold it. */
export const TargetRecord = z.object({
  kind: z.custom<Target['kind']>((kind) => typeof kind === 'string' && kindNamed(kind) === kind),
  namespace: z.string(),
  name: z.string(),
});

export function targetRef(target: Target): ObjectRef {
  const group = target.kind.endsWith('Job') ? 'batch' : 'apps';
  return { ...target, apiVersion: target.kind === 'Pod' ? 'v1' : `${group}/v1` };
}

export const describeTarget = ({ kind, namespace, name }: Target) => `${kind} \`${namespace}/${name}\``;

export function lookUpTarget(target: Target, snapshot: Snapshot) {
  return target.kind === 'Pod' ? snapshot.pod(target.namespace, target.name) : snapshot.workload(target);
}
