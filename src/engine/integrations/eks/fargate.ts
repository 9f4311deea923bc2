import { labelOf } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { conditionOf } from '../../../model/pod.js';
import type { Text } from '../../../model/text.js';
import { duration, kinded, NOTHING, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { isHeldBack, schedulerNameOf } from '../../facts/scheduling.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

const FARGATE_SCHEDULER = 'fargate-scheduler';
const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';
const PROFILE_LABEL = 'eks.amazonaws.com/fargate-profile';

/** A start takes a minute or two, and Fargate gives up after ten. */
const USUAL_START = 10 * 60_000;

const isFargate = ({ labels }: Node) => labelOf(labels, COMPUTE_TYPE) === 'fargate';

const CURES: [RegExp, Text][] = [
  [
    /volumes? not supported|PVC|PersistentVolume/i,
    say`Use only volumes that Fargate supports, such as a bound EFS volume; or run the pod on EC2 nodes`,
  ],
  [
    /not supported on Fargate/i,
    say`Remove what Fargate does not support, or keep the pod out of the Fargate profile so that it runs on EC2 nodes`,
  ],
  [/profile/i, say`Correct the Fargate profile, or the pod's namespace and labels, then create the pod again`],
  [/execution role|IAM|assume/i, say`Mend the pod execution role of the Fargate profile`],
  [/vCPU|limit on the number|quota/i, say`Raise the account's Fargate quota`],
  [/No instance type|resources|capacity/i, say`Request a size that Fargate offers, or try another zone`],
];

export const fargateHolds: CauseDefinition = {
  code: 'fargate-holds',
  meaning:
    "The pod is for EKS Fargate, which makes a node for each pod: it is doing that, or it refuses the pod. Today's nodes play no part.",
  cure: "Wait a minute or two, or act on Fargate's message.",
  stages: ['unscheduled'],
  find(context) {
    const { pod, events, record, now } = context;
    if (schedulerNameOf(pod) !== FARGATE_SCHEDULER || isHeldBack(context)) return undefined;
    const chain = [say`The pod is left to ${FARGATE_SCHEDULER}, which makes a node for it alone.`];
    const refusal =
      conditionOf(pod, 'PodScheduled')?.message || events.find(({ reason }) => reason === 'FailedScheduling')?.message;
    if (refusal) {
      const cure = CURES.find(([pattern]) => pattern.test(refusal))?.[1];
      return {
        summary: say`Fargate does not start the pod: ${quote(refusal.replace(/\.$/, ''))}.`,
        chain,
        proposals: [
          advise(cure ?? say`Check the Fargate profile: its subnets need free addresses, and a way to the cluster`),
        ],
      };
    }
    const deadline = record.createdAt + USUAL_START;
    if (now <= deadline)
      return { waiting: 'scale-up', deadline, summary: say`Fargate is making a node for the pod.`, chain };
    return {
      summary: say`Fargate has made no node for the pod in ${duration(now - record.createdAt)}, and gives no reason.`,
      chain,
      proposals: [advise(say`Check the Fargate profile's subnets and pod execution role, then create the pod again`)],
    };
  },
};

function withoutProfile({ pod, snapshot, namespace, subject }: CauseContext): Finding {
  const chain = [
    say`Each Fargate node is made for one pod, and takes no other.`,
    say`A pod goes to Fargate only if a profile selects it at the moment when it is created.`,
  ];
  const recreate = say`create the pods of ${kinded(subject)} again`;
  if (labelOf(pod.metadata.annotations, COMPUTE_TYPE) === 'ec2') {
    return {
      summary: say`The cluster has only Fargate nodes, and the annotation ${`${COMPUTE_TYPE}: ec2`} keeps the pod out of every Fargate profile.`,
      chain,
      proposals: [advise(say`Remove that annotation from the template of ${kinded(subject)}`)],
    };
  }
  const profile = snapshot
    .podsIn(namespace)
    .map(({ labels }) => labelOf(labels, PROFILE_LABEL))
    .find(Boolean);
  return {
    summary: say`The pod has only Fargate nodes to go to, and no Fargate profile selected it when it was created.${profile ? say` Other pods in its namespace use the profile ${profile}.` : NOTHING}`,
    chain,
    proposals: [
      advise(
        profile
          ? say`Check that the Fargate profile ${profile} selects these pods too, then ${recreate}`
          : say`Add a Fargate profile that selects ${namespace}, then ${recreate}`,
      ),
    ],
  };
}

export const fargateNoProfile: CauseDefinition = {
  code: 'fargate-no-profile',
  meaning:
    "The pod has only Fargate nodes to go to, but no Fargate profile selected it when it was created, or it is a DaemonSet's.",
  cure: 'Add a profile and create the pod again. Keep DaemonSets off Fargate nodes.',
  stages: ['unscheduled'],
  find(context) {
    const { pod, placement, record, subject } = context;
    const { intended, fitting } = placement;
    if (schedulerNameOf(pod) === FARGATE_SCHEDULER || fitting.length > 0) return undefined;
    if (intended.length === 0 || !intended.every(({ node }) => isFargate(node))) return undefined;
    if (record.owner?.kind !== 'DaemonSet') return withoutProfile(context);
    return {
      summary: say`This DaemonSet pod is for a Fargate node, and Fargate runs no DaemonSets.`,
      chain: [say`Each Fargate node is made for one pod, and takes no other.`],
      proposals: [advise(say`Give ${kinded(subject)} the node affinity ${`${COMPUTE_TYPE} NotIn (fargate)`}`)],
    };
  },
};
