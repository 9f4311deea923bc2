import type { Path } from './difference.js';
import { labelOf } from './labels.js';
import type { RawObject } from './raw.js';
import type { Text } from './text.js';

/* Where an object comes from, and how it is rendered, in the same terms for every tool that deploys it. */

/** A file or folder in Git. Without a repository, it is in the checkout at hand. */
export interface GitPath {
  readonly repository?: string;
  /** A branch, tag or commit; without it, the default branch. */
  readonly revision?: string;
  readonly path: string;
}

/** A chart in a Helm repository or an OCI registry. */
export interface PublishedChart {
  readonly url: string;
  readonly chart: string;
  readonly version?: string;
}

/** A setting that is kept in another object, such as an Application. To change it is to change that object. */
export interface ObjectField {
  readonly object: RawObject;
  readonly path: Path;
}

export type ValuesLayer =
  | { readonly type: 'file'; readonly file: GitPath; readonly optional?: boolean }
  /** A file within a published chart. */
  | { readonly type: 'packaged'; readonly path: string }
  /** A map, or YAML in a string. */
  | { readonly type: 'inline'; readonly field: ObjectField }
  /** One value, with a key as `helm --set` takes it. */
  | { readonly type: 'parameter'; readonly key: string; readonly field: ObjectField; readonly isString?: boolean }
  /** Values that are never read, such as a Secret's. `key` is the only one that they set, if that is known. */
  | { readonly type: 'unreadable'; readonly what: Text; readonly key?: string };

export interface HelmSettings {
  readonly release: string;
  /** Later ones win. */
  readonly values: readonly ValuesLayer[];
  readonly postRenderers?: unknown;
}

export interface DeploymentSource {
  /** What is there decides the tool, as it does for Argo CD: a chart, a kustomization or plain manifests. */
  readonly at: GitPath | PublishedChart;
  /** Of objects that name none. */
  readonly namespace?: string;
  readonly helm?: HelmSettings;
  /** Holds what the deploying tool lays over the kustomization: patches, images, a name prefix. */
  readonly overlay?: ObjectField;
  /** Flux builds a folder with kustomize even if it has no kustomization. */
  readonly generatesKustomization?: boolean;
  /** Which plain manifests count; the patterns are globs. */
  readonly directory?: { readonly recurse?: boolean; readonly include?: string; readonly exclude?: string };
  /** Maps of the variables that Flux substitutes after the build. Later ones win. */
  readonly variables?: readonly ObjectField[];
}

/** What the cluster says about where an object comes from. */
export interface Origin {
  /** Of several that hold the object, the last wins. Empty where the cluster names none. */
  readonly sources: readonly DeploymentSource[];
  /** The Application, Kustomization or HelmRelease that deploys it, even where that could not be read. */
  readonly deployer?: { readonly kind: string; readonly name: string };
  /** Why its source cannot be edited, if that is plain from the cluster. */
  readonly obstacle?: Text;
  /** What to know before changing its source, such as that the change may not reach it. */
  readonly caveat?: Text;
}

/** An object as it is in the cluster, and as a fix wants it. */
export interface ObjectChange {
  readonly before: RawObject;
  readonly after: RawObject;
}

/** A source as a person gives it: in the config, in annotations, or on the command line. */
export interface DeclaredSource {
  readonly repository?: string;
  readonly branch?: string;
  /** A chart, a kustomization, a manifest or a folder of them. */
  readonly path?: string;
  /** A published chart, as `URL/NAME:VERSION`. */
  readonly chart?: string;
  /** From the repository's root. */
  readonly valueFiles?: readonly string[];
}

export function sourceDeclaredAs(declared: DeclaredSource, { metadata }: RawObject): DeploymentSource {
  const { repository, branch: revision, path = '.', valueFiles = [] } = declared;
  const [, url, chart, version] = /^(.+)\/([^/:]+)(?::([^/]+))?$/.exec(declared.chart ?? '') ?? [];
  const release =
    labelOf(metadata.annotations, 'meta.helm.sh/release-name') ??
    labelOf(metadata.labels, 'app.kubernetes.io/instance');
  const values = valueFiles.map((file): ValuesLayer => ({ type: 'file', file: { repository, revision, path: file } }));
  return {
    at: declared.chart ? { url: url ?? '', chart: chart ?? declared.chart, version } : { repository, revision, path },
    namespace: metadata.namespace,
    helm: { release: release ?? metadata.name, values },
    directory: { recurse: true },
  };
}

export const isInGit = (at: DeploymentSource['at']): at is GitPath => 'path' in at;

/** An address may carry a password or a token, before the host or in its query. */
export function withoutCredentials(address: string): string {
  return address.replace(/\/\/[^/]*@/, '//').replace(/\?.*/s, '');
}

/** `host/path`, which is the same for a repository's HTTPS and SSH addresses. */
export function repositoryKey(address: string): string {
  const bare = withoutCredentials(address.trim());
  const located = bare.includes('://')
    ? bare.replace(/^(?:ssh|git\+ssh):\/\/([^/:]+)(:\d+)?/i, '$1').replace(/^[\w+]+:\/\//, '')
    : bare.replace(/^[^@/]*@/, '').replace(/^([^/:]+):\/?/, '$1/');
  return located
    .replace(/^([^/:]+):(443|80)\//, '$1/')
    .replace(/(\.git)?\/*$/, '')
    .toLowerCase();
}
