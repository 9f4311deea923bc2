import type { Labels } from '../../model/labels.js';
import type { PodSpec, Taint } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { exactToleration, formatTaint, untolerated } from '../../model/taints.js';
import { list, say } from '../../model/text.js';
import type { Change, Proposal } from './proposal.js';
import { editObject, editTemplate } from './proposal.js';

export function addTolerations(spec: PodSpec, taints: readonly Taint[]): void {
  spec.tolerations = [...(spec.tolerations ?? []), ...untolerated(taints, spec.tolerations).map(exactToleration)];
}

export function tolerateTaints(taints: readonly Taint[]): Proposal {
  const changes = [editTemplate(({ spec }) => addTolerations(spec, taints))];
  return { title: say`Tolerate ${list(taints.map(formatTaint))}`, fidelity: 'adds', changes };
}

export function setLabels(target: ObjectRef, labels: Labels): Change {
  return editObject(target, ({ metadata }) => {
    metadata.labels = { ...metadata.labels, ...labels };
  });
}
