import { equalities, type Requirement } from '../../../model/labels.js';
import { requiredTermsOf } from '../../../model/node-affinity.js';
import type { CauseContext } from '../../pipeline/context.js';
import { ANY_VALUE, combine, intersect, isSatisfiable, type Requirements } from './value-set.js';

/** Labels that come with the machine, so that a pool offers them without saying so. */
const WELL_KNOWN =
  /^(topology\.kubernetes\.io\/(zone|region)|node\.kubernetes\.io\/(instance-type|windows-build)|kubernetes\.io\/(arch|os|hostname)|karpenter\.sh\/capacity-type|topology\.k8s\.aws\/zone-id)$|^karpenter\.(k8s\.\w+|azure\.com|kwok\.sh)\/|^eks\.amazonaws\.com\/(instance-|compute-type)|^kubernetes\.azure\.com\/(?!agentpool)/;

/** The well-known labels whose possible values are known too. */
const CLOSED_LABELS = combine([
  { key: 'kubernetes.io/arch', operator: 'In', values: ['amd64', 'arm64'] },
  { key: 'kubernetes.io/os', operator: 'In', values: ['linux', 'windows'] },
  { key: 'karpenter.sh/capacity-type', operator: 'In', values: ['on-demand', 'spot', 'reserved'] },
]);

export function isWellKnown(key: string): boolean {
  return WELL_KNOWN.test(key);
}

export function volumeRequirements({ snapshot, record }: CauseContext): Requirement[] {
  return record.claims.flatMap(({ name }) => {
    const claim = snapshot.claim(record.namespace, name)?.spec;
    const bound = snapshot.tables.volumes.get(claim?.volumeName ?? '')?.spec?.nodeAffinity?.required?.nodeSelectorTerms;
    const allowed = claim?.volumeName
      ? undefined
      : snapshot.tables.storageClasses.get(claim?.storageClassName ?? '')?.allowedTopologies;
    const terms =
      bound?.map((term) => term.matchExpressions) ??
      allowed?.map((term) => term.matchLabelExpressions?.map((expression) => ({ ...expression, operator: 'In' })));
    return terms?.length === 1 ? (terms[0] ?? []) : [];
  });
}

/** What the pod asks of a new node: one list per node affinity term, any of which will do. */
export function alternativesOf(context: CauseContext): Requirement[][] {
  const { spec } = context.pod;
  const spreadKeys = (spec.topologySpreadConstraints ?? [])
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
    .map(({ topologyKey }) => ({ key: topologyKey, operator: 'Exists' }));
  const common = [...equalities(spec.nodeSelector), ...volumeRequirements(context), ...spreadKeys];
  return (requiredTermsOf(spec) ?? [{}]).map((term) => [...common, ...(term.matchExpressions ?? [])]);
}

/** The keys on which no node of the pool can meet the requirements. */
export function conflictsOf(offered: Requirements, wanted: readonly Requirement[]): string[] {
  const conflicts = [...combine(wanted)].filter(([key, values]) => {
    const own = offered.get(key) ?? CLOSED_LABELS.get(key);
    // A new node's host name is not known beforehand, so it is never one that the pod names.
    if (key === 'kubernetes.io/hostname') return !values.complement;
    if (!own && !isWellKnown(key)) return !values.allowsAbsence;
    return !isSatisfiable(intersect(own ?? ANY_VALUE, values));
  });
  return conflicts.map(([key]) => key);
}
