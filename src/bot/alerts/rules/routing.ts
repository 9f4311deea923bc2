import { alertScope, covers } from '../../../access/scope.js';
import type { AlertsConfig } from '../../../config/schema/alerts.js';
import type { Config } from '../../../config/schema/config.js';
import { type Labels, labelOf } from '../../../model/labels.js';
import type { Snapshot } from '../../../model/snapshot.js';
import type { Incident } from './incident.js';
import { isController } from './subject.js';
import type { WorkloadState } from './workload-state.js';

const CHANNEL = 'why-pending/channel';
const OWNER = 'why-pending/owner';
const IGNORE = 'why-pending/ignore';

/** The alert rules as they apply to one subject. Times are in milliseconds. */
export interface AlertPolicy {
  readonly route: Incident['route'];
  readonly ignored: boolean;
  readonly ignoredCauses: readonly string[];
  readonly pendingFor: number;
  readonly waitingFor: number;
  readonly refusedFor: number;
  readonly causeLastsFor: number;
  readonly alertOnQueued: boolean;
  readonly alertOnPlaceholders: boolean;
}

type Conditions = Omit<AlertsConfig['ignore'][number], 'causes'>;

const hasAll = (wanted: Labels | undefined, ...sets: (Labels | undefined)[]) =>
  Object.entries(wanted ?? {}).every(([key, value]) => sets.some((labels) => labelOf(labels, key) === value));

/**
 * The nearest annotation wins, then the first route that matches, then the defaults. A snapshot holds no pod's
 * annotations, so a caller that has read them passes them in.
 */
export function policyFor(
  config: Config,
  cluster: string,
  { subject, objects, pending, pods }: WorkloadState,
  snapshot: Snapshot,
  podAnnotations?: Labels,
): AlertPolicy {
  const { alerts } = config;
  const namespace = snapshot.tables.namespaces.get(subject.namespace);
  const workload = objects.find(isController);
  const holds = ({ clusters, namespaces, names, labels, namespaceLabels }: Conditions) =>
    (clusters?.includes(cluster) ?? true) &&
    covers(namespaces ?? ['*'], subject.namespace) &&
    covers(names ?? ['*'], subject.name) &&
    hasAll(labels, workload?.labels, (pending[0] ?? pods[0])?.labels) &&
    hasAll(namespaceLabels, namespace?.labels);
  const annotation = (key: string) =>
    [podAnnotations, workload?.annotations, namespace?.annotations]
      .map((set) => labelOf(set, key)?.trim())
      .find(Boolean);

  const rules = { ...alerts, ...alerts.routes.find(holds) };
  const ignoring = alerts.ignore.filter(holds);
  const caveats: string[] = [];
  const annotated = (key: string, form: RegExp, example: string) => {
    const value = annotation(key);
    if (value === undefined || form.test(value)) return value;
    caveats.push(`The annotation \`${key}\` was passed over: it must be an ID such as ${example}.`);
    return undefined;
  };
  const owner = annotated(OWNER, /^[UWS][A-Z0-9]{2,30}$/, 'U0123456789') ?? rules.owner;
  const wanted = annotated(CHANNEL, /^[CGD][A-Z0-9]{2,30}$/, 'C0123456789') ?? rules.channel;
  const channel = [wanted, alerts.channel].find(
    (id) => id && covers(alertScope(config, cluster, id, [subject.namespace]), subject.namespace),
  );
  if (channel !== wanted) caveats.push(`Routed to \`${wanted}\`, where \`access.rules\` does not show this namespace.`);

  return {
    route: { channel, owner, remindEvery: rules.remindEvery, caveat: caveats.join(' ') || undefined },
    ignored: /^(true|yes|1)$/i.test(annotation(IGNORE) ?? '') || ignoring.some((rule) => !rule.causes),
    ignoredCauses: ignoring.flatMap((rule) => rule.causes ?? []),
    pendingFor: rules.pendingFor,
    waitingFor: Math.max(rules.waitingFor, rules.pendingFor),
    refusedFor: Math.min(rules.refusedFor, rules.pendingFor),
    causeLastsFor: Math.min(rules.causeLastsFor, rules.pendingFor),
    alertOnQueued: rules.alertOnQueued,
    alertOnPlaceholders: rules.alertOnPlaceholders,
  };
}
