import { covers } from '../access/scope.js';
import type { GitOpsConfig } from '../config/schema/gitops.js';
import type { OriginSettings } from '../engine/index.js';
import { labelOf } from '../model/labels.js';
import type { Lookup } from '../model/lookup.js';

/** What the config tells the engine about one cluster's sources. `lookupIn` connects to a kubeconfig context. */
export function originSettingsOf(
  config: GitOpsConfig,
  cluster: string,
  lookupIn: (context: string) => Lookup | undefined,
): OriginSettings {
  const applies = ({ clusters }: { clusters?: string[] }) => !clusters || clusters.includes(cluster);
  const destinations = config.argoDestinations.filter(applies);
  const hubContext = destinations.find((each) => each.hubContext)?.hubContext;
  return {
    destinations: destinations.map(({ name }) => name),
    hub: hubContext ? lookupIn(hubContext) : undefined,
    declared: ({ metadata: { namespace, name, annotations } }) =>
      config.sources
        .filter(applies)
        .find(
          (entry) =>
            namespace !== undefined &&
            covers([entry.namespace], namespace) &&
            [name, labelOf(annotations, 'meta.helm.sh/release-name')].some(
              (each) => each && covers([entry.name], each),
            ),
        ),
  };
}
