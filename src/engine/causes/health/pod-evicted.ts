import { conditionOf } from '../../../model/pod.js';
import { say } from '../../../model/text.js';
import { endingOf } from '../../facts/kubelet/ending.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { CauseDefinition } from '../cause.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';
import { afterFailure } from './failure.js';

function explain({ pod }: CauseContext, message: string): Explanation | undefined {
  const node = nodeWords(pod);
  const [, volume, size] = /EmptyDir volume "([^"]+)" exceeds the limit "([^"]+)"/.exec(message) ?? [];
  if (volume && size) {
    return explanation(
      say`it wrote more to its ${'emptyDir'} volume ${volume} than the ${'sizeLimit'} of ${size}`,
      say`Raise the ${'sizeLimit'} of volume ${volume}, or write less to it`,
    );
  }
  const limit = /(?:total limit of containers|local ephemeral storage limit) "?(\w+)/.exec(message)?.[1];
  if (limit) {
    return explanation(
      say`its files, logs and ${'emptyDir'} volumes outgrew its ${'ephemeral-storage'} limit of ${limit}`,
      say`Raise the ${'ephemeral-storage'} limit, or write less to the node's disk`,
    );
  }
  const resource = /low on resource: ([\w-]+)/.exec(message)?.[1];
  return resource
    ? explanation(
        say`${node} ran low on ${resource}`,
        say`Request as much ${resource} as the pod uses, or free some on ${node}`,
      )
    : undefined;
}

export const podEvicted: CauseDefinition = {
  code: 'pod-evicted',
  meaning:
    'The pod was stopped from outside: its node ran short or shut down, it outgrew a storage limit, or it was preempted.',
  cure: 'Request what the pod really uses, or relieve the node. The failed pod is only a record, and may be deleted.',
  stages: ['finished'],
  find(context) {
    const { pod } = context;
    if (endingOf(pod) !== 'evicted') return undefined;
    const { message = conditionOf(pod, 'DisruptionTarget')?.message, reason = '' } = pod.status ?? {};
    const said = gist(message ?? reason);
    const known = explain(context, message ?? '');
    return {
      summary: known
        ? say`The pod was evicted because ${known.why}.`
        : say`The pod was evicted from ${nodeWords(pod)}: ${said}.`,
      chain: [afterFailure(context), ...(known ? [say`The kubelet says ${said}.`] : [])],
      dismisses: context.events,
      proposals: known?.proposals,
    };
  },
};
