import { found } from '../../model/lookup.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { concernsPlacement, differences } from '../difference.js';
import type { Investigation } from '../investigation.js';
import { advise, editTemplate, type Proposal } from '../proposal.js';
import { earlierRevision } from '../revisions.js';
import { say } from '../text.js';
import { kubectl } from './commands.js';

export type Rollback = Proposal & { readonly command: string };

/**
 * Going back to the revision that still serves. Where that changes more than placement (an image, say), it is left to
 * a person: a click may not change what a workload runs.
 */
export async function rollbackOf(investigation: Investigation): Promise<Rollback | undefined> {
  const { workload, lookup } = investigation;
  const earlier = await earlierRevision(investigation);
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
