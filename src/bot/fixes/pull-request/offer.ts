import { operatorsOf } from '../../../access/operators.js';
import type { Fix } from '../../../engine/index.js';
import { listedRepository } from '../../../gitops/allowed.js';
import type { WorkerServices } from '../../core/services.js';
import type { OfferDraft } from '../stored-offer.js';

/** Whether there is an edit is found out at the click, since that takes a clone and some renders. */
export function mayOfferPullRequest({ config, cluster }: WorkerServices, fix: Fix, draft: OfferDraft): boolean {
  const { gitops, remediation } = config;
  if (!fix.managedBy || gitops.repositories.length === 0 || !remediation.enabled) return false;
  const repository = fix.managedBy.source?.repository;
  if (repository ? !listedRepository(gitops, repository) : fix.managedBy.tool === 'addon-manager') return false;
  if (fix.steps.length > 0 && fix.proof === 'unproven') return false;
  return draft.namespaces.every((namespace) => operatorsOf(remediation.operators, cluster.name, namespace).length > 0);
}
