import type { V1MutatingWebhookConfiguration } from '@kubernetes/client-node';
import { selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { LabelSelector, RawObject, Stored } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { containerIn } from '../../../model/requests.js';
import { kinded, list, plain, say } from '../../../model/text.js';
import { policiesBehind } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { authoredOf } from '../template.js';
import type { Author } from './author.js';
import { describeInjection } from './describe.js';
import { fieldWords, type PodField } from './pod-fields.js';

const API_GROUP = 'admissionregistration.k8s.io';

interface Rule {
  readonly apiGroups?: readonly string[];
  readonly operations?: readonly string[];
  readonly resources?: readonly string[];
}

interface Match {
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly resourceRules?: readonly Rule[];
}

type Policy = RawObject & { spec?: { matchConstraints?: Match; mutations?: unknown } };
type Binding = RawObject & { spec?: { policyName?: string; matchResources?: Match } };

function coversNewPods({ apiGroups = [], operations = [], resources = [] }: Rule): boolean {
  const has = (values: readonly string[], value: string) => values.some((each) => [value, '*', '*/*'].includes(each));
  return has(apiGroups, '') && has(operations, 'CREATE') && has(resources, 'pods');
}

/** Match conditions are not evaluated, so this may take in too much but never too little. */
function matches(match: Match | undefined, { pod, snapshot, namespace }: CauseContext): boolean {
  const { namespaceSelector = {}, objectSelector = {}, resourceRules } = match ?? {};
  const labels = snapshot.tables.namespaces.get(namespace)?.labels;
  return (
    (resourceRules?.some(coversNewPods) ?? true) &&
    (!labels || selects(namespaceSelector, labels)) &&
    selects(objectSelector, pod.metadata.labels)
  );
}

async function matchingWebhooks(context: CauseContext): Promise<RawObject[]> {
  const query = { apiVersion: `${API_GROUP}/v1`, kind: 'MutatingWebhookConfiguration' };
  const all = found(await context.lookup.list<Stored<V1MutatingWebhookConfiguration>>(query)) ?? [];
  return all.filter(({ webhooks = [] }) =>
    webhooks.some(({ rules = [], ...selectors }) => matches({ ...selectors, resourceRules: rules }, context)),
  );
}

async function matchingPolicies(context: CauseContext): Promise<Policy[]> {
  const all = async <T extends RawObject>(kind: string) =>
    found(await context.lookup.list<T>({ apiVersion: `${API_GROUP}/*`, kind })) ?? [];
  const policies = (await all<Policy>('MutatingAdmissionPolicy')).filter(({ spec }) =>
    matches(spec?.matchConstraints, context),
  );
  const bindings = policies.length > 0 ? await all<Binding>('MutatingAdmissionPolicyBinding') : [];
  return policies.filter(({ metadata }) =>
    bindings.some(({ spec }) => spec?.policyName === metadata.name && matches(spec.matchResources, context)),
  );
}

/** How much of the field a policy's text spells out; nothing unless it names the section. */
function mentionsIn(policy: RawObject, { section, key, value, container }: PodField): number {
  const text = JSON.stringify(Reflect.get(policy, 'spec') ?? '');
  const details = [key.split(/[=:]/)[0], container, typeof value === 'string' ? value : undefined];
  return text.includes(section) ? 1 + details.filter((word) => word && text.includes(word)).length : 0;
}

async function likeliestMutators(context: CauseContext, fields: readonly PodField[]): Promise<ObjectRef[]> {
  const [webhooks, policies] = await Promise.all([matchingWebhooks(context), matchingPolicies(context)]);
  const scored = [...policies, ...(await policiesBehind(webhooks, context))].map((policy) => ({
    policy,
    score: Math.max(...fields.map((field) => mentionsIn(policy, field))),
  }));
  const best = Math.max(1, ...scored.map(({ score }) => score));
  const telling = scored.filter(({ score }) => score === best).map(({ policy }) => policy);
  return (
    telling.length > 0 && best > 1 ? telling : [...telling, ...webhooks, ...(telling.length > 0 ? [] : policies)]
  ).map(refOf);
}

/** For fields that differ from the template and that no known author wrote: whatever may change this pod. */
export async function unknownAuthor(context: CauseContext, fields: readonly PodField[]): Promise<Author> {
  const { spec } = await authoredOf(context);
  const isInSidecar = ({ container }: PodField) => container !== undefined && !containerIn(spec, container);
  const mutators = await likeliestMutators(context, fields);
  const name = mutators.length > 0 ? list(mutators.map(kinded), 3, 'or') : plain('an admission webhook or plugin');
  return {
    name,
    root: mutators.length === 1 ? mutators[0] : undefined,
    wrote: () => true,
    describe: fields.every(isInSidecar) ? (own) => describeInjection(name, own) : undefined,
    advise: (own) =>
      own.every(({ value }) => value === undefined)
        ? say`Exempt the pod from ${name}`
        : say`Change ${list(own.filter(({ value }) => value !== undefined).map(fieldWords), 2)} in the settings of ${name}, or exempt the pod from it`,
  };
}
