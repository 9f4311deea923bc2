import { z } from 'zod';
import { found, type Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { ObjectField, Origin } from '../../../model/source.js';
import { plain, say } from '../../../model/text.js';
import { hiddenInSnapshot, lenient, optionalText, type Recogniser, readWith } from '../../facts/management.js';
import { fluxOwner, locationIn, SourceRef, sourceRefOf, switchOf } from './sources.js';

const GROUP = 'kustomize.toolkit.fluxcd.io';

const Kustomization = z.object({
  spec: z.object({
    path: optionalText,
    suspend: lenient(z.boolean()),
    sourceRef: SourceRef,
    postBuild: lenient(
      z.object({ substituteFrom: lenient(z.array(z.object({ kind: z.string(), name: z.string() }))) }),
    ),
  }),
});

export async function declaredByKustomization(object: RawObject, lookup: Lookup): Promise<Origin | undefined> {
  const spec = object.kind === 'Kustomization' ? Kustomization.safeParse(object).data?.spec : undefined;
  if (!spec) return undefined;
  const { name, namespace } = object.metadata;
  const deployer = { kind: 'Kustomization', name };
  // An artifact in a registry or a bucket is built from Git by something that the cluster does not name.
  const at =
    spec.sourceRef.kind === 'GitRepository' &&
    (await locationIn(sourceRefOf(spec.sourceRef, object), spec.path ?? '.', undefined, lookup));
  if (!at) return { sources: [], deployer };
  const variables: ObjectField[] = [];
  for (const from of spec.postBuild?.substituteFrom ?? []) {
    const map = from.kind === 'ConfigMap' && found(await lookup.get({ apiVersion: 'v1', namespace, ...from }));
    if (map) variables.push({ object: map, path: ['data'] });
  }
  variables.push({ object, path: ['spec', 'postBuild', 'substitute'] });
  const source = {
    at,
    generatesKustomization: true,
    overlay: { object, path: ['spec'] },
    variables: spec.postBuild && variables,
  };
  return { sources: [source], deployer, obstacle: hiddenInSnapshot(object) };
}

export const fluxKustomization: Recogniser = async (object, { lookup }) => {
  const ref = fluxOwner(object, GROUP, 'Kustomization');
  if (!ref) return undefined;
  const stored = await readWith(Kustomization, ref, lookup);
  const origin = (stored && (await declaredByKustomization(stored.object, lookup))) ?? { sources: [], deployer: ref };
  const subject = say`The Flux Kustomization ${ref.name}`;
  const isLeftAlone =
    switchOf(object, `${GROUP}/reconcile`) === 'disabled' ||
    /^(ifnotpresent|ignore)$/.test(switchOf(object, `${GROUP}/ssa`) ?? '');
  if (isLeftAlone) {
    const caveat = say`${subject} is told to leave this object as it is, so a patch stays, and a change in Git does not reach it.`;
    return { tool: 'flux', origin: { ...origin, caveat }, effectOn: () => ({ selfHeals: false, effect: caveat }) };
  }
  const selfHeals = !stored?.content.spec.suspend;
  const effect = say`${subject} will revert a patch ${plain(selfHeals ? 'at its next interval' : 'once it is resumed')}.`;
  const caveat = selfHeals ? undefined : say`${subject} is suspended, so a change in Git waits until it is resumed.`;
  return { tool: 'flux', origin: { ...origin, caveat }, effectOn: () => ({ selfHeals, effect }) };
};
