import { found } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { kinded, onlyFor, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';

const FEW_NAMESPACES = 12;

/** The metadata of a core kind's objects in a namespace; undefined where they cannot be listed. */
export async function listMetadata<T extends RawObject>(
  context: CauseContext,
  kind: string,
  namespace = context.namespace,
) {
  return found(await context.lookup.list<T>({ apiVersion: 'v1', kind, namespace, metadataOnly: true }));
}

export async function namesOf(context: CauseContext, kind: string, namespace?: string): Promise<string[] | undefined> {
  return (await listMetadata(context, kind, namespace))?.map(({ metadata }) => metadata.name);
}

/** Only saved files give a Secret's type. */
export const secretsIn = (context: CauseContext) => listMetadata<RawObject & { type?: string }>(context, 'Secret');

/** A forgotten `--namespace` leaves an object in `default`. Other namespaces are tried only where they are few. */
export async function namesakeWords(context: CauseContext, missing: ObjectRef): Promise<Text | undefined> {
  const { snapshot } = context;
  if (snapshot.lacks('Namespace')) return undefined;
  const all = snapshot.tables.namespaces.all().map(({ name }) => name);
  const others = all.filter(
    (name) => name !== missing.namespace && (all.length <= FEW_NAMESPACES || name === 'default'),
  );
  const lists = await Promise.all(others.map((other) => namesOf(context, missing.kind, other)));
  const namespace = others.find((_, index) => lists[index]?.includes(missing.name));
  return namespace
    ? onlyFor(
        namespace,
        say`There is ${kinded({ ...missing, namespace })}, but a pod can only use those in its own namespace.`,
      )
    : undefined;
}
