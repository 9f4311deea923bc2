import type { ClusterEvent } from '../../model/event.js';
import type { Lookup } from '../../model/lookup.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Text } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import type { OriginSettings } from '../facts/management.js';
import type { Placement } from '../facts/placement.js';
import type { Stage } from './diagnosis.js';
import type { RankedFinding } from './finding.js';

export interface DiagnoseOptions {
  /** Quote the end of a crashing container's log. Off by default, since logs may hold secrets. */
  readonly logs?: boolean;
  /** Skip the search for fixes. */
  readonly fixes?: boolean;
  /** A person's answer to a fix's question. */
  readonly entered?: { readonly id: string; readonly value: string };
  readonly origins?: OriginSettings;
}

/** All that a cause is handed. */
export interface CauseContext {
  readonly snapshot: Snapshot;
  /** Reads each thing once per diagnosis, and lists every `unknown` in the answer. */
  readonly lookup: Lookup;
  readonly now: number;
  readonly options: DiagnoseOptions;

  readonly stage: Stage;
  readonly namespace: string;
  /** The whole pod; at stage `not-created`, the pod that the template would make. */
  readonly pod: RawPod;
  readonly record: Pod;
  /** The topmost built-in workload above the pod. */
  readonly workload: Workload | undefined;
  /** That workload, or else the pod: what to call the thing that is stuck. */
  readonly subject: ObjectRef;
  /** The pod's own, newest first; at stage `not-created`, those of the controller that should create it. */
  readonly events: readonly ClusterEvent[];
  /** The filters' verdicts; empty except at stage `unscheduled`. */
  readonly placement: Placement;

  /**
   * Diagnoses another pod, or a workload's longest-stuck one, that is a link in the chain. Its findings come best first,
   * their text marked as belonging to its namespace and their template changes aimed at its workload. Gives none past a
   * fixed depth, or for something already on the way here.
   */
  follow(other: Pod | Workload): Promise<RankedFinding[]>;
  /** To await before a step that takes long on a large cluster. */
  giveWay(): Promise<void> | undefined;
  /** Something worth saying that is no cause, such as that a warning is harmless. */
  note(text: Text): void;
  /** Something that was not evaluated. */
  notChecked(text: Text): void;
}

/** What the engine is handed. */
export interface Sources {
  readonly snapshot: Snapshot;
  readonly lookup: Lookup;
  /** Milliseconds since the epoch. */
  readonly now: number;
  /** Awaited between steps, by a process that has other things to attend to. */
  readonly giveWay?: () => Promise<void> | undefined;
  /** Told of a cause that threw. The diagnosis goes on without it, and says so. */
  readonly onCauseError?: (code: string, error: unknown) => void;
}

/** A pod in a simulated cluster. */
export interface Situation
  extends Pick<CauseContext, 'stage' | 'pod' | 'snapshot' | 'lookup' | 'events' | 'placement'> {
  /** The simulation found no node for it. The causes that judge the filters' verdicts are asked first. */
  readonly isLeftOver?: boolean;
}

/** Runs the causes again, on what a fix would leave. */
export interface Diagnoser {
  /** Whether a cause has thrown, so that finding nothing proves nothing. */
  readonly hasFailed: boolean;
  findingsAfter(origin: CauseContext, situation: Situation): Promise<RankedFinding[]>;
}
