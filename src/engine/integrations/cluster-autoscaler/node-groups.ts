import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { type Node, poolOf } from '../../../model/node.js';
import { type ConfigMap, timeOf } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { kinded, say } from '../../../model/text.js';
import { type AddOn, hasWords } from '../../facts/addons/add-on.js';
import { configMapRef, parseConfig } from '../../facts/addons/config-file.js';
import { OptionalString, optionalObject, orElse } from '../../facts/addons/custom-resources.js';
import { flagValue } from '../../facts/addons/flags.js';
import type { CauseContext } from '../../pipeline/context.js';

export interface ScalingGroup {
  readonly name: string;
  readonly target: number;
  readonly maxSize: number;
  readonly healthy: boolean;
  /** `InProgress`, `Backoff`, `NoActivity` and the like. */
  readonly scaleUp: string;
  /** When `scaleUp` last changed. */
  readonly since?: number;
  readonly error: string;
}

export const isAtMaximum = ({ target, maxSize }: ScalingGroup) => target >= maxSize;
export const isBackingOff = ({ scaleUp, healthy }: ScalingGroup) => scaleUp === 'Backoff' || !healthy;
export const canGrow = (group: ScalingGroup) => !isAtMaximum(group) && !isBackingOff(group);

export interface AutoscalerStatus {
  readonly ref: ObjectRef;
  readonly groups: readonly ScalingGroup[];
  /** False while so many nodes are unready that it has paused. */
  readonly healthy: boolean;
  readonly writtenAt: number | undefined;
}

/** The format from 1.30 on. A zero is left out. */
const YamlStatus = z.object({
  autoscalerStatus: z.string().optional(),
  time: OptionalString,
  clusterWide: optionalObject({ health: optionalObject({ status: OptionalString }) }),
  nodeGroups: orElse(
    z.array(
      z.object({
        name: z.string(),
        health: optionalObject({
          status: OptionalString,
          cloudProviderTarget: orElse(z.number(), 0),
          maxSize: orElse(z.number(), 0),
        }),
        scaleUp: optionalObject({
          status: OptionalString,
          lastTransitionTime: z.coerce.string().optional(),
          backoffInfo: optionalObject({ errorCode: OptionalString, errorMessage: OptionalString }),
        }),
      }),
    ),
    [],
  ),
});

/** GKE names a group by its URL. */
export function shortGroupName(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

function parseYamlStatus(text: string) {
  const status = parseConfig(text, YamlStatus);
  const groups = status?.nodeGroups.map(({ name, health, scaleUp }) => ({
    name: shortGroupName(name),
    target: health.cloudProviderTarget,
    maxSize: health.maxSize,
    healthy: health.status !== 'Unhealthy',
    scaleUp: scaleUp.status,
    since: timeOf(scaleUp.lastTransitionTime),
    error: [scaleUp.backoffInfo.errorCode, scaleUp.backoffInfo.errorMessage].filter(Boolean).join(': '),
  }));
  return groups && { groups, time: status?.time, health: status?.clusterWide.health.status };
}

function parseTextStatus(text: string) {
  const blocks = text.split(/^\s*Name:[ \t]*/m).slice(1);
  const groups = blocks.map((block) => {
    const field = (pattern: RegExp) => pattern.exec(block)?.[1] ?? '';
    return {
      name: shortGroupName(field(/^(\S+)/)),
      target: Number(field(/cloudProviderTarget=(\d+)/)),
      maxSize: Number(field(/maxSize=(\d+)/)),
      healthy: field(/Health:\s*(\w+)/) !== 'Unhealthy',
      scaleUp: field(/ScaleUp:\s*(\w+)/),
      error: '',
    };
  });
  return { groups, time: /status at (.*):/.exec(text)?.[1], health: /Cluster-wide:\s*Health:\s*(\w+)/.exec(text)?.[1] };
}

/** Go's default format, as in `2024-05-01 10:00:00.123456789 +0000 UTC`. */
function parseGoTime(text = ''): number | undefined {
  return timeOf(text.replace(/^(\S+) (\d\d:\d\d:\d\d)\S* ([+-]\d\d)(\d\d).*/, '$1T$2$3:$4'));
}

export function autoscalerFlag(autoscaler: AddOn | undefined, name: string): string | undefined {
  return autoscaler?.template.spec.containers.map((container) => flagValue(container, name)).find(Boolean);
}

export async function readStatus(
  { lookup, notChecked }: CauseContext,
  autoscaler: AddOn | undefined,
): Promise<AutoscalerStatus | undefined> {
  const name = autoscalerFlag(autoscaler, 'status-config-map-name') ?? 'cluster-autoscaler-status';
  for (const namespace of new Set([autoscaler?.workload.namespace ?? 'kube-system', 'kube-system'])) {
    const ref = configMapRef(namespace, name);
    const configMap = found(await lookup.get<ConfigMap>(ref));
    const text = configMap?.data?.status;
    if (!configMap || text === undefined) continue;
    const status = /^\s*(Cluster-autoscaler status at|Cluster-wide:|NodeGroups:)/m.test(text)
      ? parseTextStatus(text)
      : parseYamlStatus(text);
    if (!status) notChecked(say`The autoscaler's status in ${kinded(ref)} could not be parsed.`);
    const updated = labelOf(configMap.metadata.annotations, 'cluster-autoscaler.kubernetes.io/last-updated');
    const writtenAt = parseGoTime(updated ?? status?.time);
    return status && { ref, groups: status.groups, healthy: status.health !== 'Unhealthy', writtenAt };
  }
  return undefined;
}

/** The status does not say which nodes a group has, but providers name groups after their pools, and nodes after their groups. */
export function groupFinder(groups: readonly ScalingGroup[], nodes: readonly Node[]): (node: Node) => ScalingGroup[] {
  if (groups.length === 0) return () => [];
  const pools = [...new Set(nodes.flatMap((node) => poolOf(node) ?? []))].sort((a, b) => b.length - a.length);
  // `eks-web-spot-1f2e` belongs to the pool `web-spot`, not to `web`.
  const poolOfGroup = new Map(groups.map((group) => [group, pools.find((pool) => hasWords(group.name, pool))]));
  const byName = new Map(groups.map((group) => [group.name, group]));
  const prefixes = groups
    .map((group) => ({
      group,
      prefix: group.name.endsWith('-vmss') ? group.name : `${group.name.replace(/-grp$/, '')}-`,
    }))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return (node) => {
    const labelled =
      byName.get(poolOf(node) ?? '') ?? byName.get(Object.values(node.labels).find((value) => byName.has(value)) ?? '');
    const certain = labelled ?? prefixes.find(({ prefix }) => node.name.startsWith(prefix))?.group;
    if (certain) return [certain];
    const pool = poolOf(node);
    return groups.filter((group) => pool !== undefined && group.target > 0 && poolOfGroup.get(group) === pool);
  };
}
