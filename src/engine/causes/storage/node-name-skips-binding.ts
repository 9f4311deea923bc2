import { labelOf } from '../../../model/labels.js';
import { HOSTNAME_LABEL } from '../../../model/node.js';
import type { Claim } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { agree, list, named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { canProvision, classNameOf, classOf, SELECTED_NODE_ANNOTATION } from '../../filters/claims.js';
import { reaches, reachOfClass } from '../../filters/volume-topology.js';
import { editObject, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

function selectInstead(hostname: string): Proposal {
  return {
    title: say`Replace ${'nodeName'} with the selector ${`${HOSTNAME_LABEL}: ${hostname}`}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        delete spec.nodeName;
        spec.nodeSelector = { ...spec.nodeSelector, [HOSTNAME_LABEL]: hostname };
      }),
    ],
  };
}

/** Does for the claims what the scheduler would have done. It leaves the pod alone, so it serves a bare pod too. */
function tellClaims(claims: readonly Claim[], nodeName: string): Proposal {
  return {
    title: say`Mark ${agree(claims.length, 'claim', 'claims')} ${list(claims.map(named), 3)} for node ${nodeName}, as the scheduler would`,
    fidelity: 'adds',
    changes: claims.map((claim) =>
      editObject(refOf(claim), ({ metadata }) => {
        metadata.annotations = { ...metadata.annotations, [SELECTED_NODE_ANNOTATION]: nodeName };
      }),
    ),
    assumption: say`It assumes that the provisioner creates a volume that ${nodeName} can use.`,
  };
}

export const nodeNameSkipsBinding: CauseDefinition = {
  code: 'node-name-skips-binding',
  meaning: 'The pod sets `nodeName` and so skips the scheduler, for which its `WaitForFirstConsumer` claim waits.',
  cure: 'Pin the pod with a `nodeSelector` on `kubernetes.io/hostname` instead.',
  stages: ['starting'],
  async find(context) {
    const { snapshot, pod } = context;
    const claims = (await claimsInState(context, 'scheduler-skipped')).map(({ claim }) => claim);
    const [claim] = claims;
    if (!claim) return undefined;
    const nodeName = pod.spec.nodeName ?? '';
    const labels = snapshot.node(nodeName)?.labels;
    const hostname = labelOf(labels, HOSTNAME_LABEL);
    const provisionable = claims
      .map((each) => classOf(each, snapshot))
      .every((each) => each && labels && canProvision(each) && reaches(reachOfClass(each), labels));
    return claimFinding(context, claim, {
      root: undefined,
      summary: say`The pod sets ${'nodeName'} and so skips the scheduler, but claim ${named(claim)} is ${'WaitForFirstConsumer'}: it gets a volume only when the scheduler picks a node.`,
      links: [
        say`Its class ${classNameOf(claim)} has ${'volumeBindingMode: WaitForFirstConsumer'}, so it waits for the scheduler.`,
        say`The scheduler never sees a pod that is created with ${`nodeName: ${nodeName}`}.`,
      ],
      proposals: [
        ...(hostname ? [selectInstead(hostname)] : []),
        ...(provisionable ? [tellClaims(claims, nodeName)] : []),
      ],
    });
  },
};
