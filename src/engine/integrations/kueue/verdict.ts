import type { ObjectRef } from '../../../model/reference.js';
import { formatTaint } from '../../../model/taints.js';
import type { Text } from '../../../model/text.js';
import { kinded, NOTHING, quote, say } from '../../../model/text.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { KueueWorkload } from './kueue.js';
import { KUEUE_API } from './kueue.js';

/** Why Kueue will not admit a Workload however long it waits. `reason` completes "Kueue cannot admit it: ...". */
export interface Obstacle extends Pick<Finding, 'root' | 'proposals'> {
  readonly reason: Text;
  readonly chain?: Text[];
}

/** The verdicts that end when other workloads do. Kueue gives one for each flavor, and one flavor is enough. */
const PASSING =
  /insufficient unused quota|borrowing limit|preempt|no longer fits|to fit (only|any)|PodsReady|overlapping/i;

type Reading = (queue: Text, ...captured: string[]) => [reason: Text, cure: Text];

const flavor = (name: string) => kinded({ apiVersion: KUEUE_API, kind: 'ResourceFlavor', name });

/** In Kueue's own words. The first match wins. */
const READINGS: [RegExp, Reading][] = [
  [
    /ClusterQueue \S+ (?:doesn't exist|not found)/,
    (queue) => [say`${queue} does not exist`, say`Create ${queue}, or use a LocalQueue that feeds another`],
  ],
  [
    /namespace doesn't match/,
    (queue) => [
      say`the ${'namespaceSelector'} of ${queue} leaves out its namespace`,
      say`Widen the ${'namespaceSelector'} of ${queue}, or use another queue`,
    ],
  ],
  [
    /LimitRange[^:]*: (.*)/s,
    (_, detail = '') => [
      say`its pods break a LimitRange of the namespace: ${quote(detail)}`,
      say`Create it again with requests and limits that the LimitRange allows, or change the LimitRange`,
    ],
  ],
  [
    /resource (\S+) unavailable in ClusterQueue/,
    (queue, resource = '') => [
      say`it requests ${resource}, for which ${queue} has no quota at all`,
      say`Add ${resource} to the ${'coveredResources'} of ${queue}, with a quota for it`,
    ],
  ],
  [
    /quota for ([^\s,]+)[^>]*?(?:\((\S+)\))? > maximum capacity(?: \((?:\S+ > )?([^\s)]+)\))?/,
    (queue, resource = '', wanted = '', most = '') => [
      say`its request for ${resource}${wanted && most ? say` (${wanted})` : NOTHING} is more than the whole quota of ${queue}${wanted && most ? say` (${most})` : NOTHING}`,
      say`Request less, or raise the quota of ${queue}`,
    ],
  ],
  [
    /untolerated taint \{(\S+) (\S*) (\w+).*? in flavor ([\w.-]+)/,
    (queue, key = '', value = '', effect = '', name = '') => [
      say`it does not tolerate the taint ${formatTaint({ key, value, effect })} of ${flavor(name)}`,
      say`Create it again with a toleration for ${key}, or give ${queue} another flavor`,
    ],
  ],
  [
    /flavor ([\w.-]+) doesn't match node affinity/,
    (queue, name = '') => [
      say`its node selector or affinity contradicts the node labels of ${flavor(name)}`,
      say`Create it again with a selector that the flavor meets, or give ${queue} another flavor`,
    ],
  ],
];

export const verdictOn = ({ status }: KueueWorkload) => conditionIs(status.conditions, 'QuotaReserved', 'False');

/** Only a verdict that is known to pass is worth waiting on. Any other is an obstacle, quoted if it cannot be read. */
export function obstacleIn(workload: KueueWorkload, queueRef: ObjectRef): Obstacle | undefined {
  const verdict = verdictOn(workload);
  const wasEvicted = conditionIs(workload.status.conditions, 'Evicted', 'True')?.message === verdict?.message;
  if (!verdict?.message || wasEvicted || PASSING.test(verdict.message)) return undefined;
  const queue = queueRef.name ? kinded(queueRef) : say`its ClusterQueue`;
  for (const [pattern, read] of READINGS) {
    const match = pattern.exec(verdict.message);
    if (!match) continue;
    const [reason, cure] = read(queue, ...match.slice(1));
    return { reason, proposals: [advise(cure)] };
  }
  return {
    reason: quote(verdict.message),
    proposals: [advise(say`Mend what Kueue objects to, in the workload or in ${queue}`)],
  };
}
