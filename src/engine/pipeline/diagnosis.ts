import type { ObjectRef } from '../../model/reference.js';
import type { Plugin } from '../filters/blocker.js';

/*
 * The answer, as Slack, the terminal and JSON all show it. Its field names are a public interface.
 *
 * `Words` is `string` once worded for a viewer. Such a string is one line, and its only markup is a pair of backticks
 * around each identifier; everything else in it is plain text that a renderer must escape.
 */

export type Stage =
  /** A workload whose controller has made no pod. */
  | 'not-created'
  | 'unscheduled'
  /** On a node, and still Pending. */
  | 'starting'
  /** Past Pending, but crashing or not ready. */
  | 'unhealthy'
  | 'running'
  | 'terminating'
  | 'finished';

/** Why a pod that waits needs nobody yet, or by design. */
export type Waiting = 'scale-up' | 'preemption' | 'provisioning' | 'drain' | 'image-pull' | 'starting' | 'queued';

export interface Cause<Words = string> {
  code: string;
  summary: Words;
  /** From symptom to root, a link per line. */
  chain: Words[];
  evidence: Words[];
  /** The object that has to change. Workloads stuck on the same one share a thread. */
  root?: ObjectRef;
  /** Set when waiting is right. */
  waiting?: Waiting;
  /** With `waiting`: when it stops being right, in ISO 8601. */
  waitUntil?: string;
  /** An autoscaler has looked at the pod and will add no node. */
  autoscalerRefused?: boolean;
  /** The pod merely lacks room: nothing is wrong with it or with the nodes. */
  lacksRoom?: boolean;
}

export interface PatchOperation {
  op: 'test' | 'add' | 'remove' | 'replace';
  path: string;
  value?: unknown;
}

export type StepTarget = ObjectRef & { subresource?: string };

/** A step's body may hold environment values. Show people the fix's `diff` and `commands`, never its steps. */
export type Step =
  | {
      verb: 'patch';
      target: StepTarget;
      patchType: 'json';
      /** Tests the uid and the old values first. A test for null stands for an absent field. */
      body: PatchOperation[];
      /** Tests the uid and the new values, then restores the old. Absent when the API does not allow that. */
      inverse?: PatchOperation[];
    }
  | { verb: 'create'; target: StepTarget; body: object }
  | { verb: 'delete'; target: StepTarget; uid: string };

/** Changes that reach beyond the stuck workload. Each gets a button only where the config enables it. */
export const PLATFORM_KINDS = [
  'nodes',
  'classes',
  'volumes',
  'quotas',
  'nodePools',
  'otherNamespaces',
  'meshOptOut',
] as const;
export type PlatformKind = (typeof PLATFORM_KINDS)[number];

/** Where in Git a change belongs. */
export interface SourceLocation {
  repository?: string;
  /** A branch, tag or commit; absent for the default branch. */
  revision?: string;
  path?: string;
  /** From the repository's root. Later ones win. */
  valueFiles: string[];
}

export interface Manager<Words = string> {
  /** `other` deploys an object whose source only an annotation or the config names. */
  tool: 'argocd' | 'flux' | 'helm' | 'addon-manager' | 'config-sync' | 'fleet' | 'other';
  /** It reverts a direct patch by itself, or may: unknown counts as true. */
  selfHeals: boolean;
  /** Who reverts the patch, and where to make it last. */
  note: Words;
  source?: SourceLocation;
}

/** A value that is a person's call. Diagnose again with `entered` set to have the entry simulated. */
export interface Question<Words = string> {
  id: string;
  label: Words;
  initial: string;
  hint?: Words;
  /** Why the entered value was refused. */
  error?: Words;
}

export interface Fix<Words = string> {
  /** Equal for two fixes that make the same change to the same objects. */
  id: string;
  title: Words;
  proof: 'simulated' | 'modelled' | 'unproven';
  /** Set where the simulation showed that the pods would still be stuck afterwards. */
  insufficient?: boolean;
  /** What the simulation showed, the model's assumption, or why there is no proof. */
  outcome: Words;
  /** Empty where a person must act or supply a value. */
  steps: Step[];
  sideEffects: Words[];
  /** A YAML diff, several lines, with environment values, arguments and annotations masked. Empty for advice. */
  diff: string;
  /** The same change as shell commands. */
  commands: string[];
  /** Whether Undo can restore what the steps change. */
  reversible: boolean;
  platform: PlatformKind[];
  /** The taints that it newly tolerates, as `key=value:Effect`. */
  tolerates: string[];
  managedBy?: Manager<Words>;
  question?: Question<Words>;
}

export interface NodeVerdict<Words = string> {
  name: string;
  blockers: { plugin: Plugin; reason: string; message: Words }[];
}

/** Nodes that the same rules reject. */
export interface NodeGroup<Words = string> {
  count: number;
  /** At most five, the nearest miss first. */
  names: string[];
  /** Whether the pod was meant for these nodes. */
  intended: boolean;
  /** Empty for nodes that fit. */
  plugins: Plugin[];
  summary: Words;
}

export interface Impact<Words = string> {
  /** Whether the workload is meant to run all the time, unlike a Job or a bare pod. */
  service: boolean;
  desired: number;
  serving: number;
  stuck: number;
  summary: Words;
}

export interface Diagnosis<Words = string> {
  /** Null when a workload's pods were never created. */
  pod: { namespace: string; name: string } | null;
  /** The pod's topmost owner; null for a bare pod. */
  workload: ObjectRef | null;
  stage: Stage;
  /** ISO 8601. */
  observedAt: string;
  stuckSince: string | null;
  summary: Words;
  /** The first is the one to act on; empty for a healthy pod. */
  causes: Cause<Words>[];
  advice: 'act' | 'wait' | 'none';
  impact: Impact<Words>;
  /** What changed just before. */
  changes: Words[];
  /** Warnings that are harmless, and other things worth knowing that are not causes. */
  notes: Words[];
  /** For an unassigned pod, every node with every filter plugin that would reject it. */
  nodes: NodeVerdict<Words>[];
  nodeGroups: NodeGroup<Words>[];
  /** The scheduler's latest word, and whether we agree. Null where it has said nothing. */
  scheduler: { message: Words; agrees: boolean; note?: Words } | null;
  /** It is `relevant` where it helps, or where the pod was given a priority and room is what it lacks. */
  preemption: { helps: boolean; relevant?: boolean; summary: Words } | null;
  /** Best first, three at most. */
  fixes: Fix<Words>[];
  /** What was forbidden, stale, unparsable or not evaluated. */
  notChecked: Words[];
}
