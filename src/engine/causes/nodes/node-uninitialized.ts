import { isActive } from '../../../model/pod.js';
import { purposeOf } from '../../../model/taints.js';
import { duration, kinded, plain, say } from '../../../model/text.js';
import type { Workload } from '../../../model/workload.js';
import { joiningNodes, NODE_WARM_UP } from '../../facts/joining.js';
import { nodesAre, outageFinding, outageOf, passingTaints } from '../../facts/outage.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const CLOUD_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';
const CLOUD_CONTROLLER = /cloud-(controller|node)-manager|cloud-provider|-ccm\b|vsphere-cpi/;

/** The add-on that is meant to lift a start-up taint, going by the words of the taint's key. */
function lifterOf(key: string, { snapshot }: CauseContext): Workload | undefined {
  const words =
    key
      .split('/')[0]
      ?.split('.')
      .filter((word) => !['node', 'io', 'com', 'k8s', 'kubernetes', 'sh', 'aws'].includes(word)) ?? [];
  const recognises = (text: string) =>
    key === CLOUD_TAINT ? CLOUD_CONTROLLER.test(text) : words.length > 0 && words.every((word) => text.includes(word));
  const kinds = key === CLOUD_TAINT ? ['DaemonSet', 'Deployment'] : ['DaemonSet'];
  return kinds
    .flatMap((kind) => snapshot.tables.workloads.by('kind', kind))
    .find(({ name, programs }) => recognises(name) || programs.some(recognises));
}

async function stateOfLifter(lifter: Workload | undefined, { snapshot, follow }: CauseContext) {
  if (!lifter)
    return { link: say`No such workload can be seen; unless it runs outside the cluster, it is not installed.` };
  const pods = snapshot.podsOf(lifter).filter(isActive);
  if (pods.length > 0 && pods.every((pod) => pod.ready)) {
    return { link: say`${kinded(lifter)} is running, but has not done so; its log will say why.` };
  }
  const [cause] = await follow(lifter);
  return {
    link: say`${kinded(lifter)} is not running properly. ${cause?.summary ?? say`It has no ready pod.`}`,
    cause,
  };
}

export const nodeUninitialized: CauseDefinition = {
  code: 'node-uninitialized',
  meaning:
    'The nodes still have a start-up taint, which the cloud controller manager or another add-on lifts once it has set them up.',
  cure: 'Wait if the node is new. Otherwise mend the add-on; do not tolerate or remove the taint.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('starting', context);
    const taint = outage?.verdicts.flatMap(passingTaints).find((candidate) => purposeOf(candidate) === 'starting');
    if (!outage || !taint) return undefined;
    const { nodes } = outage;
    const [newest] = joiningNodes(context).filter((node) => nodes.includes(node));
    const joinedAt = newest?.createdAt ?? Math.min(...nodes.map((node) => node.createdAt));
    const age = context.now - joinedAt;
    const role = plain(taint.key === CLOUD_TAINT ? 'the cloud controller manager' : 'an add-on');
    const lifter = lifterOf(taint.key, context);
    const { link, cause } = await stateOfLifter(lifter, context);
    const common = await outageFinding(outage, joinedAt, context);
    return {
      ...common,
      root: cause?.root ?? lifter ?? common.root,
      ...(newest &&
        (!cause || cause.waiting) && { variant: 'joining', waiting: 'scale-up', deadline: joinedAt + NODE_WARM_UP }),
      summary: say`${nodesAre(outage, context)} not initialized ${duration(age)} after joining: ${role} has not lifted the start-up taint ${taint.key}.`,
      chain: [...common.chain, say`The taint keeps pods off a new node until ${role} has set it up.`, link],
      proposals: [
        ...(cause?.proposals ?? []),
        advise(
          lifter
            ? say`Read the log of ${kinded(lifter)}`
            : say`Install or repair ${taint.key === CLOUD_TAINT ? role : say`the add-on that lifts ${taint.key}`}`,
        ),
      ],
    };
  },
};
