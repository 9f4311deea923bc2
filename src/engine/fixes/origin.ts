import { labelOf } from '../../model/labels.js';
import type { Lookup } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { controllerOf, namespaceOf } from '../../model/reference.js';
import { type DeclaredSource, type Origin, sourceDeclaredAs } from '../../model/source.js';
import { kinded, say } from '../../model/text.js';
import type { Management, Surroundings } from '../facts/management.js';
import { DEPLOYERS, MANAGERS } from '../integrations/index.js';

function annotatedSource({ metadata }: RawObject): DeclaredSource | undefined {
  const [repository, branch, path, chart, files] = ['repository', 'branch', 'path', 'chart', 'value-files'].map((key) =>
    labelOf(metadata.annotations, `why-pending/${key}`)?.trim(),
  );
  const valueFiles = files?.split(/[\s,]+/).filter(Boolean);
  return repository || path || chart ? { repository, branch, path, chart, valueFiles } : undefined;
}

/** What the config or the object's annotations say, which outranks what a tool's marks do. */
export function declaredOrigin(object: RawObject, { declared }: Surroundings): Origin | undefined {
  const source = declared?.(object) ?? annotatedSource(object);
  return source && { sources: [sourceDeclaredAs(source, object)] };
}

/** Every tool whose marks are on the object. One that runs Helm comes before Helm. */
export async function managementsOf(object: RawObject, surroundings: Surroundings): Promise<Management[]> {
  const managements = await Promise.all(MANAGERS.map((recognise) => recognise(object, surroundings)));
  return managements.filter((management) => management !== undefined);
}

export async function originOfObject(object: RawObject, surroundings: Surroundings): Promise<Origin> {
  const owner = controllerOf(object);
  if (owner) {
    const maker = kinded({ ...owner, namespace: namespaceOf(object) });
    return {
      sources: [],
      obstacle: say`${kinded(object)} is not kept in Git: ${maker} makes it, so the change belongs there.`,
    };
  }
  return (
    declaredOrigin(object, surroundings) ?? (await managementsOf(object, surroundings))[0]?.origin ?? { sources: [] }
  );
}

/** What an Application, a Kustomization or a HelmRelease deploys. `lookup` reads the objects that it refers to. */
export async function originDeclaredBy(deployer: RawObject, lookup: Lookup): Promise<Origin> {
  const origins = await Promise.all(DEPLOYERS.map((declaredBy) => declaredBy(deployer, lookup)));
  return origins.find(Boolean) ?? { sources: [] };
}
