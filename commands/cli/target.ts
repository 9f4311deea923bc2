import {
  type CustomQuery,
  findCustomWorkloads,
  type parseTarget,
  type Sources,
  type Target,
} from '../../src/engine/index.js';
import { isCalled } from '../../src/model/api-resource.js';
import { inert } from '../../src/model/text.js';
import { UsageError } from './output.js';

/** What was asked on the command line. Without a target it is about everything that is stuck. */
export interface Question {
  readonly target: ReturnType<typeof parseTarget>;
  /** The same words read as a custom resource. `misuse` says what is wrong with them if they are nothing else. */
  readonly custom?: CustomQuery & { readonly misuse?: string };
  readonly namespace: string | undefined;
  readonly everywhere: boolean;
}

/** What to diagnose: the pod or workload that was named, or else a part of the custom resource that goes by that name. */
export async function targetIn(question: Question, sources: Sources, namespace: string): Promise<Target | undefined> {
  const { target, custom, everywhere } = question;
  const builtIn = target && { ...target, namespace };
  if (!custom || (builtIn && sources.snapshot.pod(namespace, builtIn.name))) return builtIn;
  const queries = [
    ...(custom.kind ? [{ kind: custom.kind, namespace: custom.namespace }] : []),
    ...(builtIn ? [{ namespace: everywhere && !question.namespace ? undefined : namespace }] : []),
  ];
  for (const query of queries) {
    const matches = await findCustomWorkloads({ ...query, name: custom.name }, sources);
    const names = matches.map(({ owner }) => inert(`${owner.namespace}/${owner.kind.toLowerCase()}/${owner.name}`));
    const [only] = matches;
    if (matches.length > 1) throw new Error(`Several custom resources have that name: ${names.join(', ')}.`);
    if (only?.target) return only.target;
    if (only) throw new Error(`${names[0]} has no pods: its operator has made none. Its status may say why.`);
  }
  if (builtIn) return builtIn;
  const kinds = await sources.lookup.resources?.();
  if (!kinds?.some((resource) => isCalled(resource, custom.kind ?? ''))) throw new UsageError(custom.misuse);
  throw new Error(`There is no ${custom.kind} "${custom.name}" in the namespace "${namespace}".`);
}
