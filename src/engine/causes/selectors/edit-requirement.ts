import { labelOf, type Requirement } from '../../../model/labels.js';
import { requiredTermsOf } from '../../../model/node-affinity.js';
import type { PodSpec } from '../../../model/raw.js';

function isSame(a: Requirement, b: Requirement): boolean {
  return a.key === b.key && a.operator === b.operator && (a.values ?? []).join() === (b.values ?? []).join();
}

export function isInNodeSelector(spec: PodSpec, { key, values }: Requirement): boolean {
  return values?.length === 1 && labelOf(spec.nodeSelector, key) === values[0];
}

/** Replaces a requirement wherever the pod's nodeSelector or required node affinity has it; undefined drops it. */
export function replaceRequirement(spec: PodSpec, old: Requirement, replacement: Requirement | undefined): void {
  if (spec.nodeSelector && isInNodeSelector(spec, old)) {
    delete spec.nodeSelector[old.key];
    if (replacement) spec.nodeSelector[replacement.key] = replacement.values?.[0] ?? '';
  }
  const terms = requiredTermsOf(spec) ?? [];
  for (const term of terms) {
    const expressions = term.matchExpressions?.flatMap((expression) => {
      if (!isSame(expression, old)) return [expression];
      return replacement ? [{ ...replacement, values: replacement.values && [...replacement.values] }] : [];
    });
    term.matchExpressions = expressions?.length ? expressions : undefined;
  }
  // A term left with no requirement would match no node, where the intent is now any node.
  if (spec.affinity?.nodeAffinity && terms.some((term) => !term.matchExpressions && !term.matchFields?.length)) {
    delete spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution;
    if (Object.keys(spec.affinity.nodeAffinity).length === 0) delete spec.affinity.nodeAffinity;
  }
}
