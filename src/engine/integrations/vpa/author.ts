import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { parseAmount } from '../../../model/quantity.js';
import type { RawObject } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { kinded, list, NOTHING, say } from '../../../model/text.js';
import type { Author, AuthorFinder } from '../../facts/authors/author.js';
import { amountIn, type FieldChange, type PodField } from '../../facts/authors/pod-fields.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editObject } from '../../proposals/proposal.js';

const TYPE = { apiVersion: 'autoscaling.k8s.io/*', kind: 'VerticalPodAutoscaler' };

interface ContainerPolicy {
  containerName?: string;
  minAllowed?: Record<string, string>;
  maxAllowed?: Record<string, string>;
}

interface Autoscaler extends RawObject {
  spec?: {
    targetRef?: { kind?: string; name?: string };
    updatePolicy?: { updateMode?: string };
    resourcePolicy?: { containerPolicies?: ContainerPolicy[] };
  };
}

/** A container's own policy takes the place of the one for `*`, so a new one starts as a copy of that. */
function cap(autoscaler: Autoscaler, { container, key, value }: FieldChange): void {
  const resourcePolicy = autoscaler.spec?.resourcePolicy;
  const policies = resourcePolicy?.containerPolicies ?? [];
  const own = policies.find(({ containerName }) => containerName === container);
  const policy = own ?? { ...policies.find(({ containerName }) => containerName === '*'), containerName: container };
  policy.maxAllowed = { ...policy.maxAllowed, [key]: String(value) };
  if (parseAmount(key, policy.minAllowed?.[key] ?? 0) > amountIn({ key, value })) {
    policy.minAllowed = { ...policy.minAllowed, [key]: String(value) };
  }
  const containerPolicies = own ? policies : [...policies, policy];
  autoscaler.spec = { ...autoscaler.spec, resourcePolicy: { ...resourcePolicy, containerPolicies } };
}

function authorOf(root: ObjectRef, isReadable: boolean, wrote: Author['wrote']): Author {
  const name = kinded(root);
  return {
    name,
    root,
    wrote,
    change: (wanted) =>
      isReadable
        ? {
            changes: wanted.map((field) => editObject<Autoscaler>(root, (object) => cap(object, field))),
            assumption: say`It assumes that the autoscaler gives the new pods no more than that.`,
            warnings: [say`The autoscaler found that the pod needs more. If it does, it needs a larger node instead.`],
          }
        : undefined,
    advise(_, wanted) {
      const caps = wanted.map(({ key, value }) => `${key}: ${value}`);
      return say`Cap the request in ${name}: set ${'maxAllowed'}${caps.length > 0 ? say` to ${list(caps)}` : NOTHING} in its ${'resourcePolicy'}`;
    },
  };
}

/** The webhook records "Pod resources updated by NAME: container 0: cpu request, memory request; container 1: …". */
function recordedUpdates({ pod }: CauseContext) {
  const record = labelOf(pod.metadata.annotations, 'vpaUpdates') ?? '';
  const [, name, changes = ''] = /^Pod resources updated by ([^:\s]+): (.*)/.exec(record) ?? [];
  const updated = ({ section, key, container }: PodField) =>
    [...changes.matchAll(/container (\d+): ([^;]*)/g)].some(
      ([, index, what = '']) =>
        section === 'requests' && pod.spec.containers[Number(index)]?.name === container && what.includes(key),
    );
  return name ? { name, updated } : undefined;
}

export const vpaAuthors: AuthorFinder = async (context, suspects) => {
  const { lookup, namespace, snapshot, record } = context;
  const recorded = recordedUpdates(context);
  if (recorded) {
    const ref = { ...TYPE, namespace, name: recorded.name };
    const autoscaler = found(await lookup.get(ref));
    return [authorOf(refOf(autoscaler ?? ref), autoscaler !== undefined, recorded.updated)];
  }
  const isRewritten = (field: PodField) =>
    field.section === 'requests' &&
    ['cpu', 'memory'].includes(field.key) &&
    (field as FieldChange).before !== undefined;
  if (!suspects.some(isRewritten)) return [];
  const owners = snapshot.ownersOf(record);
  const autoscaler = found(await lookup.list<Autoscaler>({ ...TYPE, namespace }))?.find(
    ({ spec }) =>
      spec?.updatePolicy?.updateMode !== 'Off' &&
      owners.some(({ kind, name }) => kind === spec?.targetRef?.kind && name === spec.targetRef.name),
  );
  return autoscaler ? [authorOf(refOf(autoscaler), true, isRewritten)] : [];
};
