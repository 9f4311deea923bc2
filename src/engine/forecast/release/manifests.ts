import { fieldOf, isRecord, valueAt } from '../../../model/difference.js';
import type { RawObject } from '../../../model/raw.js';
import { groupOf } from '../../../model/reference.js';
import { isWorkload } from '../../fixes/plan.js';

/** The kinds that bear on pods without making any, by `Kind` or `Kind.group`. */
const SUPPORTING =
  /^(Namespace|ResourceQuota|LimitRange|ConfigMap|Secret|ServiceAccount|Service|PersistentVolume(Claim)?|HorizontalPodAutoscaler\.autoscaling|PodDisruptionBudget\.policy|\w+\.(storage|scheduling|node|resource|admissionregistration)\.k8s\.io)$/;
/** Fields by which a custom resource shows that its operator will make pods for it. */
const MAKES_PODS =
  /^(replicas|instances|size|template|podTemplate|containers|image|resources|nodeSelector|tolerations|affinity|nodeSets|version)$/;
/** Custom resources that have such fields for another purpose. */
const MAKES_NO_PODS =
  /^(\w*Secret|\w*Policy|\w*Template|\w*Monitor|\w*Rule|\w*Route|Certificate|ScaledObject|NodePool)$/;
const MAX_DEPTH = 3;

export const isPodMaker = (object: RawObject) =>
  isWorkload(object) || (object.kind === 'Pod' && object.apiVersion === 'v1');

export function isSupporting({ apiVersion, kind }: RawObject): boolean {
  return SUPPORTING.test([kind, groupOf(apiVersion)].filter(Boolean).join('.'));
}

export function isCustomResource({ apiVersion }: RawObject): boolean {
  const group = groupOf(apiVersion);
  return group.includes('.') && !group.endsWith('.k8s.io');
}

function hasPodFields(value: unknown, depth = 0): boolean {
  if (!isRecord(value) || depth >= MAX_DEPTH) return false;
  return Object.entries(value).some(([name, field]) => MAKES_PODS.test(name) || hasPodFields(field, depth + 1));
}

/** Whether some controller that is not modelled would make pods for it. */
export function hasOperatorPods(object: RawObject): boolean {
  if (object.kind === 'ReplicationController') return true;
  return isCustomResource(object) && !MAKES_NO_PODS.test(object.kind) && hasPodFields(valueAt(object, ['spec']));
}

/** When a hook of Helm's or Argo CD's runs, relative to the rest of its release. Undefined for what is no hook. */
export function hookPhaseOf({ metadata }: RawObject): 'before' | 'with' | 'after' | 'never' | undefined {
  const events =
    fieldOf(metadata.annotations, 'argocd.argoproj.io/hook') ?? fieldOf(metadata.annotations, 'helm.sh/hook');
  if (typeof events !== 'string') return undefined;
  if (/pre-(install|upgrade)|PreSync/.test(events)) return 'before';
  if (/post-(install|upgrade)|PostSync/.test(events)) return 'after';
  return /\bSync\b/.test(events) ? 'with' : 'never';
}
