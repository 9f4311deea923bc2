import { concernsPlacement, differences } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { say } from '../../model/text.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { earlierRevision } from '../facts/revisions.js';
import type { CauseContext } from '../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../proposals/proposal.js';
import { kubectl } from './commands.js';

export type Rollback = Proposal & { readonly command: string };

/**
 * Going back to the revision that still serves. Where that changes more than placement (an image, say), it is left to
 * a person: a click may not change what a workload runs.
 */
export async function rollbackOf(context: CauseContext): Promise<Rollback | undefined> {
  const { workload, lookup } = context;
  const earlier = await earlierRevision(context);
  const object = earlier?.healthy && workload && found(await lookup.get<RawWorkload>(workload));
  const template = object && templateOf(object);
  if (!earlier || !workload || !template) return undefined;
  const title = say`Go back to revision ${earlier.number}, the last healthy one`;
  const command = kubectl(['rollout', 'undo'], workload, `--to-revision=${earlier.number}`);
  if (!differences(template, earlier.template).every(({ path }) => concernsPlacement(path)))
    return { ...advise(title), command };
  const restore = editTemplate((current) => {
    current.spec = structuredClone(earlier.template.spec);
  });
  return { title, command, fidelity: 'drops', changes: [restore] };
}
