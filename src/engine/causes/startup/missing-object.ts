import type { SimilarNames } from '../../../model/near-miss.js';
import { similarNames } from '../../../model/near-miss.js';
import { agree, kinded, list, NOTHING, named, plain, quote, say, type Text } from '../../../model/text.js';
import {
  type ConfigKind,
  configMapKeys,
  type Reference,
  referencedObject,
  referencesTo,
} from '../../facts/config-references.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import { producerOf } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { namesakeWords, namesOf } from './names.js';
import { type Unresolved, unresolvedReferences } from './unresolved.js';

/** What the findings on an unresolved reference share. */
export function unresolvedFinding({ pod }: CauseContext, { reference, message, events }: Unresolved) {
  const step = reference.volume ? say`mount volume ${reference.volume}` : say`set up a container's environment`;
  const said = message ? say`: ${gist(message)}` : NOTHING;
  return {
    variant: message ? undefined : 'unconfirmed',
    symptom: say`The kubelet on ${nodeWords(pod)} cannot ${step}${said}.`,
    dismisses: events,
  } satisfies Partial<Finding> & { symptom: Text };
}

async function repoint(context: CauseContext, reference: Reference, to: string): Promise<Proposal[]> {
  const { kind, name } = reference;
  const needed = referencesTo(context.pod.spec, reference).flatMap(({ keys }) => keys);
  const keys = kind === 'ConfigMap' ? await configMapKeys(context, to) : undefined;
  if (keys && !needed.every((key) => keys.includes(key))) return [];
  const unread = keys || needed.length === 0 ? NOTHING : say` and holds ${list([...new Set(needed)])}`;
  return [
    {
      title: say`Use ${plain(kind)} ${to} instead of ${name}`,
      fidelity: 'corrects',
      changes: [
        editTemplate(({ spec }) => {
          for (const each of referencesTo(spec, reference)) each.rename(to);
        }),
      ],
      assumption: say`It assumes that ${to} is the ${plain(kind)} that was meant${unread}.`,
    },
  ];
}

function similarWords({ all, likeliest, hashed }: SimilarNames): Text {
  const names = likeliest ? [likeliest] : all;
  const exist = agree(names.length, 'exists', 'exist');
  return hashed
    ? say`${list(names, 3)} ${exist}, which ${agree(names.length, 'differs', 'differ')} only by a generated hash suffix.`
    : say`The similar ${list(names, 3)} ${exist}.`;
}

async function explainAbsence(context: CauseContext, reference: Reference) {
  const target = referencedObject(reference, context.namespace);
  const source = reference.kind === 'Secret' ? await producerOf(context, reference.name) : undefined;
  if (source) {
    const { producer, problem } = source;
    return {
      hint: say`${kinded(producer)} should create it, and has not.`,
      more: problem ? [say`${named(producer)} reports ${quote(problem)}.`] : [],
      root: { ...target, apiVersion: producer.apiVersion, kind: producer.kind, name: producer.metadata.name },
      proposals: [advise(say`Mend ${kinded(producer)}, so that it writes the Secret`)],
    };
  }
  const create = advise(say`Create ${kinded(target)}`);
  const existing = await namesOf(context, reference.kind);
  const similar = similarNames(reference.name, existing ?? []);
  if (similar.all.length > 0) {
    const repointed = similar.likeliest ? await repoint(context, reference, similar.likeliest) : [];
    return { hint: similarWords(similar), root: target, proposals: [...repointed, create] };
  }
  const hint = existing && (await namesakeWords(context, target));
  return { hint, root: target, proposals: [create] };
}

export async function findMissing(context: CauseContext, kind: ConfigKind): Promise<Finding | undefined> {
  const unresolved = await unresolvedReferences(context);
  const [first, ...rest] = unresolved.filter(({ reference, key }) => reference.kind === kind && !key);
  if (!first) return undefined;
  const { reference } = first;
  const target = referencedObject(reference, context.namespace);
  const { symptom, ...common } = unresolvedFinding(context, first);
  const { hint, more = [], root, proposals } = await explainAbsence(context, reference);
  const others = [...new Set(rest.map((other) => other.reference.name))].filter((name) => name !== reference.name);
  return {
    ...common,
    dismisses: [first, ...rest].flatMap(({ events = [] }) => events),
    summary: say`The pod needs ${kinded(target)}, which does not exist.${hint ? say` ${hint}` : NOTHING}`,
    chain: [
      symptom,
      say`${reference.place} refers to ${reference.name}, and the reference is not marked ${'optional'}.`,
      ...(others.length > 0 ? [say`Also missing: ${list(others)}.`] : []),
      ...more,
    ],
    root,
    proposals,
  };
}
