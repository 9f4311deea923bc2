import type { GitOpsConfig, RepositoryConfig } from '../config/schema/gitops.js';
import { repositoryKey } from '../model/source.js';

/* What the config allows to be contacted. An address from the cluster only ever selects an entry: the entry's is used. */

const PLAIN_NAME = /^\w[\w.-]*$/;

/** The entry for a repository, with a `*` in its address filled in. */
export function listedRepository({ repositories }: GitOpsConfig, address: string): RepositoryConfig | undefined {
  const key = repositoryKey(address);
  const exact = repositories.find(({ url, aliases }) => [url, ...aliases].some((each) => repositoryKey(each) === key));
  if (exact) return exact.url.endsWith('/*') ? undefined : { ...exact, url: exact.url.replace(/(\.git)?\/*$/, '') };
  const name = key.slice(key.lastIndexOf('/') + 1);
  const owner = repositories.find(
    ({ url }) => url.endsWith('/*') && `${repositoryKey(url).slice(0, -1)}${name}` === key,
  );
  return owner && PLAIN_NAME.test(name) ? { ...owner, url: owner.url.slice(0, -1) + name } : undefined;
}

/** Argo CD writes a registry without its scheme. */
export const chartUrlOf = (url: string) => (url.includes('://') ? url : `oci://${url}`).replace(/\/+$/, '');

export function listedChartSource({ chartSources }: GitOpsConfig, url: string, chart: string) {
  const whole = `${chartUrlOf(url)}/${chart}`;
  return chartSources.find((source) => {
    const listed = `${chartUrlOf(source.url)}/`;
    const isInRegistry = whole.startsWith('oci://');
    // In a registry a chart has an address of its own, which may be listed alone.
    if (`${whole}/` === listed) return isInRegistry;
    const isBelow = (isInRegistry ? whole : `${chartUrlOf(url)}/`).startsWith(listed);
    return (
      isBelow &&
      whole
        .slice(listed.length)
        .split('/')
        .every((part) => PLAIN_NAME.test(part))
    );
  });
}
