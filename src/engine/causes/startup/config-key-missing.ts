import { similarNames } from '../../../model/near-miss.js';
import { agree, kinded, list, NOTHING, say } from '../../../model/text.js';
import { configMapKeys, type Reference, referencedObject, referencesTo } from '../../facts/config-references.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { unresolvedFinding } from './missing-object.js';
import { unresolvedReferences } from './unresolved.js';

function useKey(reference: Reference, from: string, to: string): Proposal {
  return {
    title: say`Read key ${to} of ${reference.name} instead of ${from}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        for (const each of referencesTo(spec, reference)) each.renameKey(from, to);
      }),
    ],
    assumption: say`It assumes that ${to} holds the value that was meant.`,
  };
}

function askForKey(reference: Reference, key: string, keys: string[] | undefined): Proposal {
  return {
    ...advise(say`Read another key of ${reference.name}`),
    question: {
      id: `key/${reference.name}/${key}`,
      label: say`Key to read instead of ${key}`,
      initial: key,
      answer(entered) {
        const value = entered.trim();
        const possible = keys ? keys.includes(value) : value !== key && /^[\w.-]+$/.test(value);
        return possible ? useKey(reference, key, value) : say`${reference.name} has no key ${value}.`;
      },
    },
  };
}

export const configKeyMissing: CauseDefinition = {
  code: 'config-key-missing',
  meaning: 'The ConfigMap or Secret exists, but lacks a key that the pod reads.',
  cure: 'Add the key, or read the one that was meant. The keys of a Secret are never read, so none is suggested.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const unresolved = (await unresolvedReferences(context)).find(({ key }) => key);
    if (!unresolved?.key) return undefined;
    const { reference, key } = unresolved;
    const target = referencedObject(reference, context.namespace);
    const keys = reference.kind === 'ConfigMap' ? await configMapKeys(context, reference.name) : undefined;
    const { likeliest } = similarNames(key, keys ?? []);
    const hint = likeliest ? say` It has the similar ${likeliest}.` : NOTHING;
    const held = keys?.some((each) => each !== likeliest)
      ? [say`${reference.name} has the ${agree(keys.length, 'key', 'keys')} ${list(keys)}.`]
      : [];
    const { symptom, ...common } = unresolvedFinding(context, unresolved);
    return {
      ...common,
      summary: say`${kinded(target)} has no key ${key}, which the pod needs.${hint}`,
      chain: [symptom, say`${reference.place} reads key ${key}.`, ...held],
      root: target,
      proposals: [
        likeliest ? useKey(reference, key, likeliest) : askForKey(reference, key, keys),
        advise(say`Add key ${key} to ${kinded(target)}`),
      ],
    };
  },
};
