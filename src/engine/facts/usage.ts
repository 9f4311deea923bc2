import { z } from 'zod';
import { found } from '../../model/lookup.js';
import { toAmount, tryParseQuantity } from '../../model/quantity.js';
import type { CauseContext } from '../pipeline/context.js';
import { getCustom, Quantities } from './addons/custom-resources.js';

const MAX_REPLICAS_READ = 5;

const PodMetrics = z.object({ containers: z.array(z.object({ name: z.string(), usage: Quantities })) });

/** The most that a few running replicas use just now, in one container or in all. Undefined without the metrics API. */
export async function measuredUsage(resource: string, container: string | undefined, context: CauseContext) {
  const { snapshot, workload, record } = context;
  const owner = workload ?? record.owner;
  const running = owner ? snapshot.podsOf(owner).filter(({ ready }) => ready) : [];
  const reads = running.slice(0, MAX_REPLICAS_READ).map(async ({ namespace, name }) => {
    const ref = { apiVersion: 'metrics.k8s.io/v1beta1', kind: 'PodMetrics', namespace, name };
    const amounts = found(await getCustom(context, ref, PodMetrics))
      ?.containers.filter((each) => container === undefined || each.name === container)
      .flatMap(({ usage }) => tryParseQuantity(usage[resource] ?? '') ?? []);
    return amounts?.length
      ? [
          toAmount(
            resource,
            amounts.reduce((sum, nanos) => sum + nanos),
          ),
        ]
      : [];
  });
  const amounts = (await Promise.all(reads)).flat().sort((a, b) => Number(b - a));
  return amounts[0] === undefined ? undefined : { replicas: amounts.length, most: amounts[0] };
}
