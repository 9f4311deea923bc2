import { kinded, say } from '../../../model/text.js';
import { complaintsOf, referencedObject } from '../../facts/config-references.js';
import { gist } from '../../facts/kubelet.js';
import type { CauseDefinition } from '../cause.js';
import { unresolvedReferences } from './unresolved.js';

export const referenceRestored: CauseDefinition = {
  code: 'reference-restored',
  meaning: 'The ConfigMap, Secret or key that the kubelet last missed exists now.',
  cure: 'Wait: the kubelet tries again within about two minutes.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const [complaint] = complaintsOf(context);
    if (!complaint || (await unresolvedReferences(context)).length > 0) return undefined;
    const target = kinded(referencedObject(complaint.reference, context.namespace));
    const thing = complaint.key ? say`Key ${complaint.key} of ${target}` : target;
    return {
      waiting: 'starting',
      summary: say`${thing} was missing, and exists now. The kubelet tries again within about two minutes.`,
      chain: [say`The kubelet last said ${gist(complaint.message)}.`, say`${thing} exists now.`],
    };
  },
};
