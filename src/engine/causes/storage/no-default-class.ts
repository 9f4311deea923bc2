import type { Claim, StorageClass } from '../../../model/raw.js';
import { lastWriteTo } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { named, say } from '../../../model/text.js';
import { DEFAULT_CLASS_ANNOTATION, defaultClass } from '../../facts/claim-binding.js';
import { claimsInState } from '../../facts/claim-state.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editObject, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding, USUAL_BINDING } from './claim-finding.js';
import { classProposals, fallbackClass, obviousClass } from './class-choice.js';
import { classesLink } from './classes.js';
import { withPeers } from './reclass.js';
import { settlement } from './settle.js';

function makeDefault(context: CauseContext, claim: Claim, storageClass: StorageClass): Proposal {
  const storageClassName = storageClass.metadata.name;
  const claims = withPeers(context, claim).map((each) => ({ ...each, spec: { ...each.spec, storageClassName } }));
  return {
    title: say`Make ${storageClassName} the default StorageClass`,
    fidelity: 'adds',
    changes: [
      editObject(refOf(storageClass), ({ metadata }) => {
        metadata.annotations = { ...metadata.annotations, [DEFAULT_CLASS_ANNOTATION]: 'true' };
      }),
    ],
    warnings: [say`Every unbound claim without a class, in any namespace, gets this class and keeps it.`],
    ...settlement(claims, context.snapshot),
  };
}

export const noDefaultClass: CauseDefinition = {
  code: 'no-default-class',
  meaning: 'The claim names no StorageClass, the cluster has no default, and no classless volume is free.',
  cure: "Set the claim's class, which is allowed once, or mark a class as the default.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'class-unset');
    if (!state) return undefined;
    const { snapshot } = context;
    const { claim } = state;
    const standard = defaultClass(snapshot);
    if (standard) {
      return claimFinding(context, claim, {
        waiting: 'provisioning',
        deadline: lastWriteTo(standard) + USUAL_BINDING,
        summary: say`Claim ${named(claim)} was created while the cluster had no default StorageClass. Kubernetes is about to give it ${standard.metadata.name}.`,
        links: [say`It names no class, and an unbound claim gets a new default within seconds.`],
      });
    }
    const { meant, links } = fallbackClass(context, claim, 'adds');
    const obvious = obviousClass(context, claim);
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} names no StorageClass and the cluster has no default one, so nothing provisions a volume for it.`,
      links: [
        say`It has no ${'storageClassName'}, no class is marked as the default, and no classless volume is free.`,
        ...links,
        classesLink(snapshot),
      ],
      proposals: [
        ...(await classProposals(context, claim, meant)),
        obvious
          ? makeDefault(context, claim, obvious)
          : advise(say`Provide a default StorageClass whose driver is installed, or create a PersistentVolume`),
      ],
    });
  },
};
