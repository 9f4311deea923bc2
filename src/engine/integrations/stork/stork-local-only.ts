import { labelOf } from '../../../model/labels.js';
import { quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { editTemplate } from '../../proposals/proposal.js';
import { portworxClaims, storkRejection, usesStork } from './stork.js';

export const LOCAL_ONLY = 'stork.libopenstorage.org/preferLocalNodeOnly';

function find(context: CauseContext): Finding | undefined {
  const { pod, placement } = context;
  if (!/^(true|t|1)$/i.test(labelOf(pod.metadata.annotations, LOCAL_ONLY) ?? '') || !usesStork(context))
    return undefined;
  const direct = portworxClaims(context).filter((claim) => claim.direct);
  const rejection = storkRejection(context);
  const refused = rejection?.message.includes('No nodes with volume replica') ? rejection : undefined;
  if (direct.length === 0 && !refused) return undefined;

  const names = listNames(direct, 2);
  const impossible = direct.length > 0;
  return {
    variant: placement.fitting.length > 0 ? undefined : 'incidental',
    summary: impossible
      ? say`Stork rejects every node: the pod sets ${'preferLocalNodeOnly'}, which demands a node that holds a replica of its volume, and the direct-access volume of ${names} has no replica on any node.`
      : say`Stork rejects every node that fits: the pod sets ${'preferLocalNodeOnly'}, and none of them holds a replica of its volumes.`,
    chain: [
      say`The annotation ${LOCAL_ONLY} is a hard rule, despite its name.`,
      impossible
        ? say`The claim ${names} is a direct-access volume: its data is on the array, so no node is local to it.`
        : say`The nodes that hold the replicas are ruled out by the scheduler's own rules.`,
    ],
    evidence: refused ? [say`Stork says ${quote(refused.message)}.`] : [],
    proposals: [
      {
        title: say`Remove the annotation ${LOCAL_ONLY}`,
        fidelity: impossible ? 'corrects' : 'relaxes',
        changes: [editTemplate(({ metadata }) => delete metadata?.annotations?.[LOCAL_ONLY])],
        assumption: say`Without the annotation, Stork accepts any node whose storage driver is online.`,
        warnings: impossible ? [] : [say`The pod may then reach its data over the network, which is slower.`],
      },
    ],
  };
}

export const storkLocalOnly: CauseDefinition = {
  code: 'stork-local-only',
  meaning:
    "The pod's `preferLocalNodeOnly` annotation demands a node with a replica of its volume. A direct-access volume has none.",
  cure: 'Remove the annotation.',
  stages: ['unscheduled'],
  find,
};
