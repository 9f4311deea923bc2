import { fieldOf, isRecord, type Path, valueAt } from '../../../model/difference.js';
import type { RawObject, RawPod } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import type { OpenApiSchema } from '../../facts/owners/definition.js';

/** A field of a custom resource: one that it has, or one that its schema allows. */
export interface OwnerField {
  readonly path: Path;
  /** Undefined where it is not set. */
  readonly value: unknown;
  readonly schema?: OpenApiSchema;
}

/** An owner, and a pod that was generated from it. */
export interface Generated {
  readonly owner: RawObject;
  readonly places: readonly OwnerField[];
  readonly pod: RawPod;
}

const MAX_DEPTH = 12;

/** The schema's lists are followed only through the items that exist. */
function* walk(path: Path, value: unknown, schema: OpenApiSchema | undefined): Generator<OwnerField> {
  yield { path, value, schema };
  if (path.length >= MAX_DEPTH) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* walk([...path, index], item, schema?.items);
  } else if (isRecord(value) || value === undefined) {
    for (const key of new Set([...Object.keys(value ?? {}), ...Object.keys(schema?.properties ?? {})])) {
      yield* walk([...path, key], fieldOf(value, key), fieldOf(schema?.properties, key) as OpenApiSchema | undefined);
    }
  }
}

export function placesIn(owner: RawObject, schema: OpenApiSchema | undefined): OwnerField[] {
  return [...walk(['spec'], fieldOf(owner, 'spec'), schema?.properties?.spec)];
}

/** Keys that say how a resource is laid out, and not which of its pods a field is for. */
const LAYOUT =
  /^(spec|template|pod(Template|Spec|Options|Policy|Config)?(Spec)?|(workflow|job)(Spec|Template)|(init)?[cC]ontainers?|script|affinity|placement|scheduling|resources?)$/;

const dashed = (text: string) => text.replace(/([a-z\d])([A-Z])/g, '$1-$2').toLowerCase();
const hasWords = (text: string, words: string) => `-${dashed(text).replace(/[^a-z\d]+/g, '-')}-`.includes(`-${words}-`);

/** The words on the way to a field that name a role: `executor`, or the name of a list's item. */
function rolesOn(scope: Path, owner: RawObject): string[] {
  return scope.flatMap((key, index) => {
    if (typeof key === 'string') {
      if (LAYOUT.test(key) || typeof scope[index + 1] === 'number') return [];
      return [dashed(key).replace(/-?(group|replica|pod)?-?(specs?|template|config)$/, '')].filter(Boolean);
    }
    const item = valueAt(owner, scope.slice(0, index + 1));
    const name = isRecord(item) && Object.entries(item).find(([field]) => /^(\w+N|n)ame$/.test(field))?.[1];
    return typeof name === 'string' ? [dashed(name)] : [];
  });
}

/** How plainly the pod has a role: most by its containers' names, then by its own name, least by a label. */
function evidenceOf(role: string, { pod, owner }: Generated, container: string | undefined): number {
  const containers = container ? [container] : pod.spec.containers.map(({ name }) => name);
  const signs = [
    containers,
    [pod.metadata.name.replace(owner.metadata.name, '')],
    Object.values(pod.metadata.labels ?? {}),
  ];
  const spellings = [role, role.replaceAll('-', ''), role.replace(/s$/, '')];
  const strongest = signs.findIndex((texts) => texts.some((text) => spellings.some((words) => hasWords(text, words))));
  return strongest < 0 ? 0 : signs.length - strongest;
}

/** Whether the place lies in an item of `containers` or `sidecars` that is some other container. */
function isOtherContainer(scope: Path, { owner }: Generated, container: string | undefined): boolean {
  return scope.some((key, index) => {
    const name =
      /(ontainers|sidecars)$/.test(String(scope[index - 1])) && valueAt(owner, [...scope.slice(0, index), key, 'name']);
    return container !== undefined && typeof name === 'string' && name !== container;
  });
}

export interface Scoped {
  /** The part of the resource that the field is in. */
  readonly scope: Path;
}

/**
 * The one candidate that is for this pod, or for this container of it; undefined if they cannot be told apart. A role
 * that the pod does not show counts against a candidate, and rules it out unless it holds the live value.
 */
export function likeliest<T extends Scoped>(
  candidates: readonly T[],
  generated: Generated,
  { container, holdsValue }: { container?: string; holdsValue: boolean },
): T | undefined {
  const image = containerIn(generated.pod.spec, container ?? '')?.image;
  const scored = candidates.flatMap((candidate) => {
    const { scope } = candidate;
    const evidence = rolesOn(scope, generated.owner).map((role) => evidenceOf(role, generated, container));
    if (isOtherContainer(scope, generated, container) || (!holdsValue && evidence.includes(0))) return [];
    const hasImage = image !== undefined && valueAt(generated.owner, [...scope, 'image']) === image;
    return [{ candidate, score: evidence.reduce((sum, each) => sum + (each || -1), Number(hasImage)) }];
  });
  const [best, next] = scored.sort((a, b) => b.score - a.score);
  return best && best.score !== next?.score ? best.candidate : undefined;
}
