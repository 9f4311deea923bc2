import { nearestMiss } from '../../../model/near-miss.js';
import { namespaceOf } from '../../../model/reference.js';
import { kinded, NOTHING, say } from '../../../model/text.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

function repoint(field: 'resourceClaimName' | 'resourceClaimTemplateName', name: string, meant: string): Proposal {
  const change = editTemplate(({ spec }) => {
    for (const entry of spec.resourceClaims ?? []) if (entry[field] === name) entry[field] = meant;
  });
  return { title: say`Change ${field} from ${name} to ${meant}`, fidelity: 'corrects', changes: [change] };
}

export const deviceClaimMissing: CauseDefinition = {
  code: 'device-claim-missing',
  meaning:
    "A ResourceClaim or ResourceClaimTemplate that the pod names does not exist, is being deleted, or is another pod's. The scheduler then sets the pod aside without an event.",
  cure: "Create it in the pod's namespace, or correct the name.",
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const { namespace, snapshot } = context;
    const blocked = blockedByDevices(context, 'claim-missing', 'template-missing', 'claim-deleting', 'claim-not-owned');
    if (!blocked[0]) return undefined;
    const { reason, name } = blocked[0].blocker;
    const isTemplate = reason === 'template-missing';
    const ref = {
      apiVersion: 'resource.k8s.io/v1',
      kind: isTemplate ? 'ResourceClaimTemplate' : 'ResourceClaim',
      namespace,
      name,
    };
    const isMissing = isTemplate || reason === 'claim-missing';
    const state = isMissing
      ? say`does not exist`
      : reason === 'claim-deleting'
        ? say`is being deleted`
        : say`belongs to another pod`;
    const peers = (isTemplate ? snapshot.tables.resourceClaimTemplates : snapshot.tables.resourceClaims).all();
    const names = peers
      .filter((peer) => namespaceOf(peer) === namespace && !peer.metadata.ownerReferences)
      .map((peer) => peer.metadata.name);
    const meant = isMissing ? nearestMiss(name, names) : undefined;
    return {
      root: ref,
      summary: say`The pod claims devices through ${kinded(ref)}, which ${state}.${meant ? say` There is a similar ${meant}.` : NOTHING}`,
      chain: [
        say`The scheduler does not consider a pod until all its resource claims are usable, and reports nothing meanwhile.`,
        say`${'spec.resourceClaims'} leads to ${kinded(ref)}, which ${state}.`,
      ],
      proposals: [
        ...(meant ? [repoint(isTemplate ? 'resourceClaimTemplateName' : 'resourceClaimName', name, meant)] : []),
        advise(
          isMissing
            ? say`Create ${kinded(ref)}`
            : say`Create ${kinded(ref)} anew, or recreate the pod if the claim comes from a template`,
        ),
      ],
    };
  },
};
