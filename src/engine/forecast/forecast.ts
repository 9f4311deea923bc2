import type { Path } from '../../model/difference.js';
import type { ListQuery } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { Diagnosis } from '../pipeline/diagnosis.js';

/* What a change would do, as Slack, the terminal and JSON all show it. Its field names are a public interface. */

/** What is asked. Nodes are given by name or by label selector. */
export interface PlannedChange {
  readonly release?: readonly RawObject[];
  readonly drain?: readonly string[];
  readonly lose?: readonly string[];
}

/** Worst first. */
export const FORECAST_VERDICTS = ['stuck', 'uncertain', 'needs-scale-up', 'fits'] as const;
export type ForecastVerdict = (typeof FORECAST_VERDICTS)[number];

export interface WorkloadForecast<Words = string, Explained = Diagnosis> {
  workload: ObjectRef;
  desired: number;
  /** The replicas that would end up on a node, with the new template if there is one. The fewest, where that varies. */
  placed: number;
  verdict: ForecastVerdict;
  /** Why the verdict is not `fits`, where the diagnosis does not say it all. */
  reasons: Words[];
  /** Of the first pod left over. */
  diagnosis: Explained | null;
  /** The field of its manifest that the diagnosis is about. */
  field?: Path;
  /** How many of its pods would be evicted, preempted or lost. */
  displaced: number;
  /** The disruption budgets that would keep its pods from being evicted. */
  blockedBy: ObjectRef[];
  /** A pod that no controller would replace. */
  unmanaged: boolean;
  /** The volumes whose data a displaced pod would leave on its node. */
  localData: string[];
  notes: Words[];
}

export interface ServiceOutage {
  service: ObjectRef;
  /** Whether it would have a replica again once the pods have been replaced. */
  recovers: boolean;
}

export interface Forecast<Words = string, Explained = Diagnosis> {
  /** It is `stuck` also where some workload is sure to be, although it is open which. */
  verdict: ForecastVerdict;
  summary: Words;
  observedAt: string;
  drained: string[];
  lost: string[];
  /** Worst first. */
  workloads: WorkloadForecast<Words, Explained>[];
  /** The Services that would be left without a ready pod. */
  services: ServiceOutage[];
  notes: Words[];
  notChecked: Words[];
}

/** What forecasts look up, for a snapshot to save beforehand. */
export const FORECAST_READS: readonly ListQuery[] = [
  ...['ResourceQuota', 'LimitRange', 'Service', 'ConfigMap'].map((kind) => ({ apiVersion: 'v1', kind })),
  ...['ServiceAccount', 'Secret'].map((kind) => ({ apiVersion: 'v1', kind, metadataOnly: true })),
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' },
  { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' },
  { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' },
  ...['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'ValidatingAdmissionPolicy'].map((kind) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
  })),
];
