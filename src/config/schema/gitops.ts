import { z } from 'zod';
import { clusterName, configSection, durationSetting, namePattern } from './values.js';

/** Only these variables are read as credentials, so that the config cannot send another secret to a Git host. */
export const GIT_VARIABLE = /^WHY_PENDING_GIT_[A-Z0-9_]+$/;

const variable = z.string().regex(GIT_VARIABLE, 'must be the name of a variable that starts with WHY_PENDING_GIT_');
const text = z.string().min(1);

const address = (protocol: RegExp, example: string) =>
  z
    .url({ protocol, error: `must be a URL such as ${example}` })
    .refine((url) => !/\/\/[^/]*@|[?#]/.test(url), 'must hold no credentials and no query');

const KNOWN_HOSTS = {
  'github.com': 'github',
  'gitlab.com': 'gitlab',
  'gitea.com': 'gitea',
  'codeberg.org': 'gitea',
} as const;

const Repository = z
  .strictObject({
    url: address(/^https?$/, 'https://github.com/acme/gitops').describe(
      'Its HTTPS address, even if the cluster uses SSH. A last part of `*` stands for every repository of that owner.',
    ),
    host: z
      .enum(['github', 'gitlab', 'gitea'])
      .optional()
      .describe('Needed unless it is on github.com, gitlab.com, gitea.com or codeberg.org.'),
    apiUrl: address(/^https?$/, 'https://git.example.com/api/v3')
      .optional()
      .describe('The API’s base, where that is not in the usual place on the same host.'),
    aliases: z.array(text).default([]).describe('Other addresses that the cluster knows it by, such as a mirror’s.'),
    tokenVariable: variable
      .default('WHY_PENDING_GIT_TOKEN')
      .describe('The variable with the token, or with a GitHub App’s private key.'),
    appId: z.union([z.int(), text]).optional().describe('Act as this GitHub App.'),
  })
  .transform((repository, context) => {
    const hostname = URL.canParse(repository.url) ? new URL(repository.url).hostname : '';
    const host = repository.host ?? Object.entries(KNOWN_HOSTS).find(([name]) => name === hostname)?.[1];
    if (!host)
      context.addIssue({ code: 'custom', path: ['host'], message: 'must be github, gitlab or gitea for this address' });
    if (repository.appId && host !== 'github')
      context.addIssue({ code: 'custom', path: ['appId'], message: 'is only for GitHub' });
    return { ...repository, host: host ?? 'github' };
  });

const ChartSource = z.strictObject({
  url: address(/^(https?|oci)$/, 'https://charts.example.com or oci://ghcr.io/acme').describe(
    'A Helm repository or an OCI registry. Whatever lies below it is allowed too.',
  ),
  username: text.optional().describe('For a private one.'),
  passwordVariable: variable.optional().describe('The variable with its password.'),
});

const inClusters = z.array(clusterName).min(1).optional().describe('Only in these clusters.');

const SourceEntry = z.strictObject({
  clusters: inClusters,
  namespace: namePattern.describe('The objects’ namespace.'),
  name: namePattern.default('*').describe('Their name, or that of their Helm release.'),
  repository: text.describe('One of `repositories`.'),
  branch: text.optional().describe('Without it: the default branch.'),
  path: text.optional().describe('A chart, a kustomization, a manifest or a folder of manifests.'),
  chart: text.optional().describe('A published chart in place of `path`, as `URL/NAME:VERSION`.'),
  valueFiles: z.array(text).default([]).describe('From the repository’s root. Later ones win.'),
});

const Destination = z.strictObject({
  clusters: inClusters,
  name: text.describe('The cluster’s name or server in an Application’s `spec.destination`.'),
  hubContext: text
    .optional()
    .describe('The kubeconfig context of the cluster that holds the Applications, if it is another.'),
});

export const GitOps = configSection({
  repositories: z
    .array(Repository)
    .default([])
    .describe('The only repositories that are contacted. With none, there is no button.'),
  chartSources: z.array(ChartSource).default([]).describe('The only places that charts are fetched from.'),
  sources: z
    .array(SourceEntry)
    .default([])
    .describe('Where objects come from, if the cluster does not say. The first that fits counts.'),
  argoDestinations: z.array(Destination).default([]).describe('What Argo CD calls a cluster, other than `in-cluster`.'),
  checkEvery: durationSetting.prefault('30s').describe('How often an open pull request is looked at.'),
  followFor: durationSetting.prefault('7d').describe('How long a pull request is followed.'),
}).describe('Opening a pull request for a fix.');

export type GitOpsConfig = z.output<typeof GitOps>;
export type RepositoryConfig = GitOpsConfig['repositories'][number];
