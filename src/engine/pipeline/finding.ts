import type { ClusterEvent } from '../../model/event.js';
import type { Text } from '../../model/text.js';
import { quotationsIn } from '../../model/text.js';
import type { Proposal } from '../proposals/proposal.js';
import type { Cause } from './diagnosis.js';

/**
 * What a cause has learned about how its finding bears on the pod. It is a fact, not a rank: causes/precedence.ts
 * decides what follows from it.
 */
export type Variant =
  /** The spec nearly matches what exists, or contradicts itself. */
  | 'typo'
  /** The fault was traced to another workload, which this pod waits for. */
  | 'dependency'
  /** Nodes that the pod needs, and used to have, are down, gone or changed. */
  | 'outage'
  /** The pod is meant for a pool that exists, and has no node in service for it. */
  | 'empty-pool'
  /** The nodes are minutes old, and still starting. */
  | 'joining'
  /** An autoscaler adds nodes for the pod, and they do not take it. */
  | 'unfit'
  /** Something should have happened by now, and nothing says why it has not. */
  | 'overdue'
  /** It is inferred, and nothing in the cluster has reported it. */
  | 'unconfirmed'
  /** It is true, but something else stops the pod first. */
  | 'incidental';

/** What one cause has to say about a pod. */
export interface Finding extends Omit<Cause<Text>, 'code' | 'evidence' | 'waitUntil'> {
  readonly variant?: Variant;
  readonly evidence?: Text[];
  /** Things are as someone meant them to be: there is nothing to do, and nothing to wait for. */
  readonly isIntended?: boolean;
  /** With `waiting`: when waiting stops being right, in milliseconds since the epoch. */
  readonly deadline?: number;
  /** Warnings that it does not quote, and knows to be stale or a side effect. */
  readonly dismisses?: readonly ClusterEvent[];
  /** A short sentence for the end of the summary, when another finding leads: on a phone only the summary is read. */
  readonly aside?: Text;
  readonly proposals?: Proposal[];
}

/** A finding, with what its row in the precedence table says. */
export interface RankedFinding extends Finding {
  readonly code: string;
  /** The index of its tier. */
  readonly tier: number;
  readonly supersedes: readonly string[];
  readonly keepsTemplate: boolean;
  /** An earlier finding keeps the template, so no fix that starts from this one may change it. */
  readonly isKept?: boolean;
}

/** A quotation may leave out a message's wrappers, but keeps its end. */
const TELLING_END = 60;

/** Whether the finding rests on this message of the cluster's. */
export function quotes({ summary, chain, evidence = [] }: Finding, message: string): boolean {
  const quotations = [summary, ...chain, ...evidence].flatMap(quotationsIn);
  return quotations.some((quotation) => quotation !== '' && message.includes(quotation.slice(-TELLING_END)));
}
