import { found } from '../../../model/lookup.js';
import { isFinished, isPending } from '../../../model/pod.js';
import type { Claim, RawStatefulSet } from '../../../model/raw.js';
import { controllerOf, namespaceOf, refOf } from '../../../model/reference.js';
import type { ObjectChange } from '../../../model/source.js';
import { agree, kinded, list, named, say, type Text } from '../../../model/text.js';
import { classNameOf, isBound } from '../../filters/claims.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Change, editObject, type Proposal } from '../../proposals/proposal.js';
import { settlement } from './settle.js';

/** What Kubernetes and kubectl noted about the old claim. */
const BOOKKEEPING = /^(pv|volume|volume\.beta|kubectl)\.kubernetes\.io\//;
const MAX_CLAIMS = 10;

/** The claim, and those of the workload's other stuck pods that lack a volume for the same reason. */
export function withPeers({ snapshot, workload, record, namespace }: CauseContext, claim: Claim): Claim[] {
  if (claim.spec?.volumeName) return [claim];
  const pods = [record, ...(workload ? snapshot.podsOf(workload).filter(isPending) : [])];
  const claims = pods.flatMap((pod) => pod.claims.flatMap(({ name }) => snapshot.claim(namespace, name) ?? []));
  const alike = ({ spec, metadata }: Claim) =>
    !spec?.volumeName &&
    !metadata.deletionTimestamp &&
    spec?.storageClassName === claim.spec?.storageClassName &&
    String(spec?.accessModes) === String(claim.spec?.accessModes);
  return [
    ...new Set([claim, ...claims.filter((other) => alike(other) && classNameOf(other) === classNameOf(claim))]),
  ].slice(0, MAX_CLAIMS);
}

/** The entry of a StatefulSet's `volumeClaimTemplates` that the claim was made from. */
export async function claimTemplateOf({ workload, record, lookup }: CauseContext, claim: string) {
  const set = workload?.kind === 'StatefulSet' ? found(await lookup.get<RawStatefulSet>(workload)) : undefined;
  return set?.spec?.volumeClaimTemplates?.find(({ metadata }) => `${metadata?.name}-${record.name}` === claim);
}

/** In Git the class is in the StatefulSet's template for the claim. */
function reclassTemplate(before: RawStatefulSet, name: string | undefined, storageClassName: string): ObjectChange {
  const after = structuredClone(before);
  const template = after.spec?.volumeClaimTemplates?.find(({ metadata }) => metadata?.name === name);
  if (template) template.spec = { ...template.spec, storageClassName };
  return { before, after };
}

function isClassUnset(claim: Claim): boolean {
  return claim.spec?.storageClassName === undefined && classNameOf(claim) === '';
}

function afresh({ apiVersion, kind, metadata, spec }: Claim, storageClassName: string): Claim {
  const { namespace, name, labels, ownerReferences } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => !BOOKKEEPING.test(key));
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, labels, annotations, ownerReferences },
    spec: { ...spec, storageClassName },
  };
}

const claimsWords = (claims: readonly Claim[]) =>
  say`${agree(claims.length, 'claim', 'claims')} ${list(claims.map(named), 3)}`;

function setUnsetClass(claims: readonly Claim[], className: string) {
  const set = ({ spec }: Claim) => {
    if (spec) spec.storageClassName = className;
  };
  return {
    title: say`Set the class of ${claimsWords(claims)} to ${className}`,
    changes: claims.map((claim) => editObject(refOf(claim), set)),
  };
}

/** Why a click cannot recreate the claim, as what a person should do instead. */
function byHand(context: CauseContext, claim: Claim, className: string, fromTemplate: boolean): Text | undefined {
  const { snapshot, subject } = context;
  const owner = controllerOf(claim);
  const setting = `storageClassName: ${className || '""'}`;
  if (fromTemplate) {
    // The controller would bring the claim back from the template, which cannot be patched.
    return say`Delete ${kinded(subject)} with ${'--cascade=orphan'}, create it again with ${setting}, then delete claim ${named(claim)} and its pod`;
  }
  if (owner?.kind === 'Pod') return say`Set ${setting} in the pod's ${'ephemeral.volumeClaimTemplate'}`;
  if (owner) return say`Set ${setting} in ${kinded({ ...owner, namespace: namespaceOf(claim) })}, which owns the claim`;
  const held = snapshot
    .podsUsingClaim(namespaceOf(claim), claim.metadata.name)
    .some((pod) => pod.nodeName && !isFinished(pod));
  return held || isBound(claim)
    ? say`Stop the pods that use claim ${named(claim)}, and create it again with ${setting}`
    : undefined;
}

/** Moves a claim that was never bound, and its peers, to a class: by a patch if it has none, else by recreating it. */
export async function reclass(
  context: CauseContext,
  claim: Claim,
): Promise<(className: string, fidelity: Proposal['fidelity']) => Proposal> {
  const peers = withPeers(context, claim);
  const template = await claimTemplateOf(context, claim.metadata.name);
  const fromTemplate = template !== undefined;
  const set = template && found(await context.lookup.get<RawStatefulSet>(context.subject));
  return (className, fidelity) => {
    const atSource = set && [reclassTemplate(set, template?.metadata?.name, className)];
    const claims = isClassUnset(claim)
      ? peers
      : peers.filter((peer) => !byHand(context, peer, className, fromTemplate));
    const after = claims.map((each) =>
      isClassUnset(each) ? { ...each, spec: { ...each.spec, storageClassName: className } } : afresh(each, className),
    );
    const common = { fidelity, atSource, ...settlement(after, context.snapshot) };
    if (isClassUnset(claim)) {
      const later = say`Claims for further replicas come from the StatefulSet's template, which still names no class.`;
      return { ...common, ...setUnsetClass(claims, className), warnings: fromTemplate ? [later] : [] };
    }
    const instead = byHand(context, claim, className, fromTemplate);
    if (instead) return { ...advise(instead), atSource };
    return {
      ...common,
      title: say`Recreate ${claimsWords(claims)} with ${className ? say`class ${className}` : say`no class`}`,
      changes: after.flatMap((object): Change[] => [
        { type: 'delete', target: refOf(object) },
        { type: 'create', object },
      ]),
      warnings: [
        say`A claim's class cannot change, so it is deleted and created again. It was never bound, and holds no data.`,
      ],
    };
  };
}
