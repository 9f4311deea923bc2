import { whyNotOperator } from '../../../access/operators.js';
import { type Diagnosis, type Fix, type ReportedFix, renderForViewer } from '../../../engine/index.js';
import { GitOpsError } from '../../../gitops/error.js';
import type { SourceEdit } from '../../../gitops/find-edit.js';
import type { Remotes } from '../../../gitops/remotes.js';
import type { Clone } from '../../../gitops/workspace/clone.js';
import { identityOf } from '../../../model/reference.js';
import { render, type Viewer } from '../../../model/text.js';
import { getOrCompute } from '../../../util/memo.js';
import { diagnoseTarget, originsOf, withSnapshot } from '../../core/diagnose.js';
import { Refusal, unlessRefused } from '../../core/refusal.js';
import type { Services, WorkerServices } from '../../core/services.js';
import { requireFreshCache, viewerFor } from '../plan.js';
import type { FixRequest } from '../request.js';
import { digestOfFix, type StoredOffer } from '../stored-offer.js';

const remotes = new WeakMap<object, Promise<Remotes>>();

/** Nothing of Git, Helm or the hosts is loaded before the first click. */
export function remotesOf({ config, env }: Services): Promise<Remotes> {
  return getOrCompute(remotes, config, async () => {
    const { Remotes } = await import('../../../gitops/remotes.js');
    return new Remotes(config.gitops, env.gitSecrets ?? {});
  });
}

export interface FreshFix {
  readonly diagnosis: Diagnosis;
  readonly fix: Fix;
  readonly reported: ReportedFix;
  readonly viewer: Viewer;
}

/** The offer's fix as the engine gives it now, or what a new entry makes of its question. Throws a `Refusal`. */
export async function freshFix(
  services: WorkerServices,
  request: FixRequest,
  entered: StoredOffer['entered'],
): Promise<FreshFix> {
  const { offer, person } = request;
  const { target, subject } = offer;
  const isOffered = (fix: Fix) =>
    offer.question
      ? fix.question?.id === offer.question.id
      : digestOfFix(fix) === offer.digest && fix.title === offer.title;
  requireFreshCache(services);
  for (const candidate of identityOf(target) === identityOf(subject) ? [target] : [target, subject]) {
    const fresh = await withSnapshot(services, async (snapshot) => {
      const report = await unlessRefused(diagnoseTarget(services, snapshot, candidate, { entered }), 'gone');
      const viewer = viewerFor(services, request, snapshot);
      const diagnosis = report && renderForViewer(report, viewer);
      const fix = diagnosis?.fixes.find(isOffered);
      const reported = report?.fixes.find(({ id }) => id === fix?.id);
      return diagnosis && fix && reported && { diagnosis, fix, reported, viewer };
    });
    if (!fresh) continue;
    const changed = (fresh.reported.atSource ?? []).map(({ before }) => before.metadata.namespace ?? null);
    const refusal = whyNotOperator(services.config.remediation, person, {
      ...offer,
      namespaces: [...offer.namespaces, ...changed],
    });
    if (refusal) throw new Refusal(refusal);
    return fresh;
  }
  throw new Refusal(
    'The cluster has changed, and this is no longer the fix to make. Re-check gives a fresh diagnosis.',
  );
}

export interface Prepared {
  readonly edit: SourceEdit;
  readonly clone: Clone;
  /** The edit's notes, worded for the place of the click. */
  readonly notes: readonly string[];
}

/** Fetches the source, finds the edit and proves it. The clone lasts as long as `use` does. Throws a `Refusal`. */
export async function withEdit<T>(
  services: WorkerServices,
  { reported, viewer }: FreshFix,
  use: (prepared: Prepared) => Promise<T>,
): Promise<T> {
  const { EditSession } = await import('../../../gitops/session.js');
  const version = await withSnapshot(services, (snapshot) => snapshot.version);
  const session = new EditSession(
    { lookup: services.cluster.lookup, version, origins: originsOf(services) },
    await remotesOf(services),
  );
  try {
    const edit = await session.editFor(reported);
    return await use({
      edit,
      clone: session.cloneOf(edit.checkout),
      notes: edit.notes.map((note) => render(note, viewer)),
    });
  } catch (error) {
    throw error instanceof GitOpsError ? new Refusal(render(error.text, viewer)) : error;
  } finally {
    await session.close();
  }
}
