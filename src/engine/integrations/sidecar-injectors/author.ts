import { labelOf } from '../../../model/labels.js';
import { containersOf, type RawPod } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import { plain, say } from '../../../model/text.js';
import type { Author, AuthorFinder } from '../../facts/authors/author.js';
import { containersIn, describeInjection } from '../../facts/authors/describe.js';
import { authoredOf } from '../../facts/template.js';
import { resourceWords } from '../../node-report/room.js';

interface Injector {
  readonly name: string;
  readonly containers: RegExp;
  /** The pod annotations that size its container, by resource. */
  readonly annotations: Readonly<Record<string, string>>;
}

const sizedBy = (prefix: string, cpu: string, memory: string) => ({ cpu: prefix + cpu, memory: prefix + memory });

const INJECTORS: readonly Injector[] = [
  {
    name: 'Istio',
    containers: /^istio-(proxy|init|validation)$/,
    annotations: sizedBy('sidecar.istio.io/proxy', 'CPU', 'Memory'),
  },
  {
    name: 'Linkerd',
    containers: /^linkerd-(proxy|init|network-validator)$/,
    annotations: sizedBy('config.linkerd.io/proxy-', 'cpu-request', 'memory-request'),
  },
  {
    name: "Vault's agent injector",
    containers: /^vault-agent(-init)?$/,
    annotations: sizedBy('vault.hashicorp.com/agent-requests-', 'cpu', 'mem'),
  },
  { name: 'Dapr', containers: /^daprd$/, annotations: sizedBy('dapr.io/sidecar-', 'cpu-request', 'memory-request') },
  {
    name: 'Consul',
    containers: /^consul-dataplane/,
    annotations: sizedBy('consul.hashicorp.com/sidecar-proxy-', 'cpu-request', 'memory-request'),
  },
  {
    name: "GKE's Cloud Storage driver",
    containers: /^gke-gcsfuse-sidecar$/,
    annotations: sizedBy('gke-gcsfuse/', 'cpu-request', 'memory-request'),
  },
];

function authorOf({ name: words, annotations }: Injector, containers: readonly string[], pod: RawPod): Author {
  const name = plain(words);
  return {
    name,
    wrote: ({ section, container = '' }) => section === 'requests' && containers.includes(container),
    describe: (fields) => describeInjection(name, fields),
    advise(fields) {
      const [{ key = '' } = {}] = fields;
      const annotation = labelOf(annotations, key);
      const request = say`Lower the ${resourceWords(key)} request of the injected ${containersIn(fields)}`;
      if (!annotation) return say`${request} in the settings of ${name}`;
      return labelOf(pod.metadata.annotations, annotation) === undefined
        ? say`${request}: in the settings of ${name}, or for this workload alone with the pod annotation ${annotation}`
        : say`${request}: ${name} takes it from the pod annotation ${annotation}`;
    },
  };
}

export const sidecarAuthors: AuthorFinder = async (context) => {
  const { pod } = context;
  const { spec } = await authoredOf(context);
  const added = containersOf(pod.spec)
    .map(({ name }) => name)
    .filter((name) => !containerIn(spec, name));
  return INJECTORS.map((injector) =>
    authorOf(
      injector,
      added.filter((name) => injector.containers.test(name)),
      pod,
    ),
  );
};
