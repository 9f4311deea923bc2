import { object } from '../support/objects.js';

/* A small chart, and the live objects that the tests fix. The workload is `shop/api`, stuck on `pool: genral`. */

export const REPOSITORY = 'https://git.example.test/acme/gitops.git';

export const workload = (name, podSpec) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  replicas: 1
  selector:
    matchLabels: { app: ${name} }
  template:
    metadata:
      labels: { app: ${name} }
    spec:
${podSpec.trim().replace(/^/gm, '      ')}
`;

/** No key is called what its field is. */
const POD = `
{{- with .Values.web.where }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with .Values.web }}
{{- if .allowed }}
tolerations: {{ toJson .allowed }}
{{- end }}
{{- end }}
containers:
  - name: main
    image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
    resources:
      requests:
        cpu: {{ .Values.web.size.cores | quote }}`;

export const chartAt = (folder, { pod = POD, values = '', files = {} } = {}) => ({
  [`${folder}/Chart.yaml`]: 'apiVersion: v2\nname: api\nversion: 1.0.0\nappVersion: "1.4"\n',
  [`${folder}/values.yaml`]: `image:\n  repository: example.test/app\n  tag: ""\nweb:\n  where: {}\n  size:\n    cores: 1\n${values}`,
  [`${folder}/templates/api.yaml`]: workload('api', pod),
  ...Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content])),
});

export const STUCK_VALUES = '# Production.\nweb:\n  where:\n    pool: genral # the cheap nodes\n';

export const STUCK_POD = `nodeSelector:
  pool: genral # the cheap nodes
containers:
  - name: main
    image: example.test/app:1.4
    resources:
      requests:
        cpu: "1"`;

export function live(marks = {}, pod = {}, name = 'api') {
  const containers = [{ name: 'main', image: 'example.test/app:1.4', resources: { requests: { cpu: '1' } } }];
  const template = {
    metadata: { labels: { app: 'api' } },
    spec: { nodeSelector: { pool: 'genral' }, containers, ...pod },
  };
  return object('apps/v1', 'Deployment', `shop/${name}`, {
    ...marks,
    spec: { replicas: 1, selector: { matchLabels: { app: 'api' } }, template },
  });
}

export function changed(before, edit) {
  const after = structuredClone(before);
  edit(after.spec.template?.spec ?? after.spec);
  return after;
}

export const TOLERATION = { key: 'team', operator: 'Equal', value: 'shop', effect: 'NoSchedule' };

export const FIXES = {
  pool: (pod) => Object.assign(pod.nodeSelector, { pool: 'general' }),
  drop: (pod) => delete pod.nodeSelector,
  tolerate: (pod) => Object.assign(pod, { tolerations: [...(pod.tolerations ?? []), TOLERATION] }),
  cpu: (pod) => Object.assign(pod.containers[0].resources.requests, { cpu: '500m' }),
  image: (pod) => Object.assign(pod.containers[0], { image: 'example.test/app:1.5' }),
};

export const trackedBy = (name, id = 'apps/Deployment:shop/api') => ({
  annotations: { 'argocd.argoproj.io/tracking-id': `${name}:${id}` },
});

export const application = (source, { name = 'api', ...marks } = {}) =>
  object('argoproj.io/v1alpha1', 'Application', `argocd/${name}`, {
    ...marks,
    spec: {
      destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
      syncPolicy: { automated: { selfHeal: true } },
      ...(Array.isArray(source) ? { sources: source } : { source: { repoURL: REPOSITORY, ...source } }),
    },
  });

/** An object as it is kept in Git. */
export const manifestOf = ({ metadata: { name, namespace }, ...rest }) => ({
  apiVersion: rest.apiVersion,
  kind: rest.kind,
  metadata: { name, namespace },
  ...rest,
});

export const fluxLabels = (tool, name) => ({
  labels: { [`${tool}.toolkit.fluxcd.io/name`]: name, [`${tool}.toolkit.fluxcd.io/namespace`]: 'shop' },
});

export const fluxKustomization = (spec) => [
  object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'shop/fleet', { spec: { url: REPOSITORY } }),
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'shop/apps', {
    spec: { sourceRef: { kind: 'GitRepository', name: 'fleet' }, ...spec },
  }),
];
