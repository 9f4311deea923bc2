import type { ClusterEvent } from '../../../model/event.js';
import type { Resources } from '../../../model/requests.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import { amountsOf } from './node-pools.js';

/** Karpenter repeats itself every five minutes, so an event much older than that is no longer its view. */
const EVENT_LIFE = 20 * 60_000;

/** One pool's part of a refusal. */
export interface Reason {
  readonly type: (typeof WORDINGS)[number][0] | 'other';
  /** Recent releases leave it out of the reasons that concern labels and taints. */
  readonly pool: string | undefined;
  /** The requests of the pod and of the DaemonSet pods that would run beside it. */
  readonly total: Resources | undefined;
}

/** The first match counts: the longer sentences about instance types contain the shorter ones. */
const WORDINGS = [
  ['limit', /exceeds? limits?|limits have been exhausted/],
  ['min-values', /minValues requirement/],
  ['empty-pool', /requirements filtered out all/],
  ['offering', /has the required offering|had enough resources, had a required offering/],
  ['no-type', /no instance type met (all|the scheduling) requirements/],
  ['size', /enough resources|had the required resources|no instance type satisfied resources/],
  ['mismatch', /incompatible (volume )?requirements|did not tolerate/],
] as const;

const POOL_NAMES = [
  /NodePool=([\w.-]+)/,
  /(?:nodepool|provisioner):? "([\w.-]+)"/,
  /(?:requirements=|and requirements ).*karpenter\.sh\/(?:nodepool|provisioner-name) In \[([\w.-]+)\]/,
];

function reasonOf(part: string): Reason {
  const resources = /resources[= ]\{(.*?)\}/.exec(part)?.[1];
  const quantities = [...(resources ?? '').matchAll(/"([^"]+)":"([^"]+)"/g)].map(([, name, value]) => [name, value]);
  return {
    type: WORDINGS.find(([, wording]) => wording.test(part))?.[0] ?? 'other',
    pool: POOL_NAMES.map((pattern) => pattern.exec(part)?.[1]).find(Boolean),
    total: resources ? amountsOf(Object.fromEntries(quantities)) : undefined,
  };
}

/** What Karpenter has said about the pod. It shares the reason `FailedScheduling` with the scheduler. */
export const karpenterSays = memoize(({ events, now }: CauseContext) => {
  const own = events.filter(
    ({ source, message }) =>
      /karpenter|eks-auto-mode/.test(source) || /^(Failed to schedule pod|Pod should schedule on)/.test(message),
  );
  const latest = own[0] && now - own[0].lastAt <= EVENT_LIFE ? own[0] : undefined;
  const refusal = latest?.reason === 'FailedScheduling' ? latest : undefined;
  return {
    refusal,
    reasons: refusal?.message.split('; ').map(reasonOf) ?? [],
    nomination: latest?.reason === 'Nominated' ? latest : undefined,
    /** Every nomination, newest first. */
    nominations: own.filter(({ reason }) => reason === 'Nominated'),
    warnings: own.filter(({ warning }) => warning),
  };
});

/** A message without the lists that would crowd out its point. */
export function gistOf({ message }: ClusterEvent): string {
  return message.replace(
    /^Failed to schedule pod, |daemonset overhead=\{.*?\}, |, requirements=.*?(?=, resources=)/g,
    '',
  );
}

/** The NodeClaim in `Pod should schedule on: nodeclaim/a, node/b`. Early releases say `machine`. */
export function nominatedClaim({ message }: ClusterEvent): string | undefined {
  return /(?:nodeclaim|machine)\/([\w.-]+)/.exec(message)?.[1];
}
