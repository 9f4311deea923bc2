import { agree, duration, NOTHING, plain, quote, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { nodesAre, outageFinding, outageOf, passingTaints } from '../../facts/outage.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const SHORTAGES = [
  {
    key: 'disk-pressure',
    condition: 'DiskPressure',
    what: 'disk space',
    cure: 'Free disk space (images, logs, emptyDir volumes) or enlarge the disk',
  },
  {
    key: 'memory-pressure',
    condition: 'MemoryPressure',
    what: 'memory',
    cure: 'Find the pods that use more memory than they request',
  },
  { key: 'pid-pressure', condition: 'PIDPressure', what: 'process ids', cure: 'Find the pod that leaks processes' },
];

export const nodeUnderPressure: CauseDefinition = {
  code: 'node-under-pressure',
  meaning:
    'The nodes that have room for the pod are short of disk, memory or process ids, so they are tainted against new pods.',
  cure: 'Relieve the node. The taint lifts by itself about five minutes later; tolerating it would get the pod evicted.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('pressure', context);
    const taints = outage?.verdicts.flatMap(passingTaints) ?? [];
    const shortage = SHORTAGES.find(({ key }) => taints.some((taint) => taint.key.endsWith(key)));
    if (!outage || !shortage) return undefined;
    const { nodes } = outage;
    const trouble = nodes.flatMap((node) => node.troubles).find(({ type }) => type === shortage.condition);
    const since = trouble?.since ? say` for ${duration(context.now - trouble.since)}` : NOTHING;
    const common = await outageFinding(outage, trouble?.since, context);
    return {
      ...common,
      summary: say`${nodesAre(outage, context)} low on ${plain(shortage.what)} (${shortage.condition}), and so closed to new pods.`,
      chain: [
        ...common.chain,
        say`${nodeNames(nodes)} ${agree(nodes.length, 'has', 'have')} the taint ${`node.kubernetes.io/${shortage.key}`}.`,
        say`The kubelet has reported ${shortage.condition}${since}${trouble?.message ? say`: ${quote(trouble.message)}` : NOTHING}.`,
      ],
      proposals: [advise(say`${plain(shortage.cure)} on ${nodeNames(nodes)}`)],
    };
  },
};
