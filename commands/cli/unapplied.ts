import type { SavedSource } from '../../src/cluster/saved/assemble.js';
import type { Report } from '../../src/engine/index.js';
import { identityOf, podRef } from '../../src/model/reference.js';
import { agree, kinded, list, render, say } from '../../src/model/text.js';

/** What a diagnosis comes to when all that is wrong with a pod is that it does not exist. */
const NO_ANSWER = ['fits-a-node', 'unknown', 'no-nodes'];

/**
 * The reports, less those on manifests that have not been applied and show no fault of their own. `explain` looks at one
 * pod, and so cannot say that a release fits. Throws where nothing else is left.
 */
export async function* withoutUnapplied(
  reports: AsyncIterable<Report>,
  { unapplied, snapshot }: SavedSource,
  hasTarget: boolean,
): AsyncGenerator<Report> {
  const identities = new Set(unapplied.map(identityOf));
  const pointer = render(
    say`${list(unapplied.map(kinded), 3)} ${agree(unapplied.length, 'is a manifest that has', 'are manifests that have')} not been applied. To learn whether a release would fit, run ${'why-pending check -f FILE'}, with ${'--against SAVED'} for a saved cluster.`,
  );
  let [answered, concerned] = [false, !hasTarget && unapplied.length > 0];
  for await (const report of reports) {
    const about = report.workload ?? (report.pod && podRef(report.pod));
    const isUnapplied = about !== null && identities.has(identityOf(about));
    concerned ||= isUnapplied;
    if (isUnapplied && (snapshot.nodes.length === 0 || NO_ANSWER.includes(report.causes[0]?.code ?? 'unknown')))
      continue;
    answered = true;
    yield report;
  }
  if (concerned && !answered) throw new Error(pointer);
  if (concerned) process.stderr.write(`${pointer}\n`);
}
