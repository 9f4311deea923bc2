import { found } from '../../../model/lookup.js';
import { similarNames } from '../../../model/near-miss.js';
import type { PodSpec } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { kinded, list, NOTHING, plain, say, type Text } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { refused } from './refusal.js';

/** A kind of object that a pod names, and that admission wants to exist. */
export interface NamedKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly field: 'serviceAccountName' | 'priorityClassName' | 'runtimeClassName';
  /** The API server's refusal; it captures the name. */
  readonly wording: RegExp;
  /** What doing without it costs, where that is a fix worth offering. */
  readonly withoutIt?: Text;
}

export const SERVICE_ACCOUNT: NamedKind = {
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  field: 'serviceAccountName',
  wording: /serviceaccount "([^"]+)" not found/,
};

export const PRIORITY_CLASS: NamedKind = {
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  field: 'priorityClassName',
  wording: /no PriorityClass with name (\S+) was found/,
  withoutIt: say`The pods get the default priority, so they may be preempted or evicted sooner than their author meant.`,
};

export const RUNTIME_CLASS: NamedKind = {
  apiVersion: 'node.k8s.io/v1',
  kind: 'RuntimeClass',
  field: 'runtimeClassName',
  wording: /RuntimeClass "([^"]+)" not found/,
};

export function refTo({ namespace }: CauseContext, { apiVersion, kind }: NamedKind, name: string): ObjectRef {
  return { apiVersion, kind, name, ...(kind === 'ServiceAccount' ? { namespace } : {}) };
}

/** Undefined where it cannot be told. */
export async function exists({ snapshot, lookup }: CauseContext, ref: ObjectRef): Promise<boolean | undefined> {
  if (ref.kind === 'PriorityClass') {
    if (snapshot.tables.priorityClasses.get(ref.name) || ref.name.startsWith('system-')) return true;
    return snapshot.lacks(ref.kind) ? undefined : false;
  }
  const { status } = await lookup.get(ref);
  return status === 'unknown' ? undefined : status === 'found';
}

async function namesLike({ snapshot, lookup }: CauseContext, { apiVersion, kind, namespace }: ObjectRef) {
  const objects =
    kind === 'PriorityClass'
      ? snapshot.tables.priorityClasses.all()
      : found(await lookup.list({ apiVersion, kind, namespace, metadataOnly: true }));
  return (objects ?? []).map(({ metadata }) => metadata.name).filter((name) => !name.startsWith('system-'));
}

function setField(spec: PodSpec, { field }: NamedKind, name: string | undefined): void {
  if (name) spec[field] = name;
  else delete spec[field];
  // The API server keeps this older spelling in step, and would bring the old name back from it.
  if (field === 'serviceAccountName' && spec.serviceAccount) spec.serviceAccount = name;
}

function proposalsFor(named: NamedKind, ref: ObjectRef, likeliest: string | undefined): Proposal[] {
  const set = (name?: string) => [editTemplate(({ spec }) => setField(spec, named, name))];
  const proposals: Proposal[] = [];
  if (likeliest) {
    proposals.push({
      title: say`Change ${named.field} from ${ref.name} to ${likeliest}`,
      fidelity: 'corrects',
      changes: set(likeliest),
      warnings: ref.namespace ? [say`The pods get whatever rights ${likeliest} has.`] : [],
    });
  }
  if (named.withoutIt) {
    proposals.push({
      title: say`Remove ${named.field}`,
      fidelity: 'drops',
      changes: set(),
      warnings: [named.withoutIt],
    });
  }
  return [...proposals, advise(say`Create ${kinded(ref)}`)];
}

export async function findMissingNamed(context: CauseContext, named: NamedKind): Promise<Finding | undefined> {
  const refusal = await creationFailureOf(context);
  if (!refusal) return undefined;
  const reported = named.wording.exec(refusal.message)?.[1];
  const name = context.pod.spec[named.field] || reported;
  if (!name) return undefined;
  const ref = refTo(context, named, name);
  if ((await exists(context, ref)) ?? reported !== name) return undefined;
  const existing = await namesLike(context, ref);
  const { likeliest } = similarNames(name, existing);
  const hint = likeliest ? say` The similar ${likeliest} does.` : NOTHING;
  return refused(refusal, reported === name, {
    summary: say`The pod names ${kinded(ref)}, which does not exist.${hint}`,
    links: [
      say`${named.field} is ${name}, and there is no ${plain(named.kind)} of that name.${hint}`,
      ...(!likeliest && existing.length > 0 ? [say`Those that exist: ${list(existing)}.`] : []),
    ],
    root: ref,
    proposals: proposalsFor(named, ref, likeliest),
  });
}
