import { z } from 'zod';
import type { ApiResource } from '../../model/api-resource.js';
import { groupOf } from '../../model/reference.js';
import type { ObjectType } from '../objects.js';
import { typeKey } from '../objects.js';
import { ApiError, hasStatus } from './error.js';
import type { Transport } from './transport.js';

export interface Resource extends ObjectType {
  readonly plural: string;
  readonly namespaced: boolean;
}

const Version = z.object({ groupVersion: z.string() });
const Group = z.object({ versions: z.array(Version), preferredVersion: Version.optional() });
const GroupList = z.object({ groups: z.array(Group.extend({ name: z.string() })) });
const ResourceList = z.object({
  resources: z.array(
    z.object({
      name: z.string(),
      kind: z.string(),
      namespaced: z.boolean(),
      singularName: z.string().nullish(),
      shortNames: z.array(z.string()).nullish(),
    }),
  ),
});

const PRESENT_TTL_MS = 10 * 60_000;
const ABSENT_TTL_MS = 15_000;

const rootOf = (apiVersion: string) => (groupOf(apiVersion) ? `/apis/${apiVersion}` : `/api/${apiVersion}`);

/** Names come from people and from other objects; none may add a segment to the path. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new ApiError('No Kubernetes object can have that name.', 404, 'NotFound');
  return encodeURIComponent(name);
}

export function pathOf(resource: Resource, namespace?: string, ...rest: (string | undefined)[]): string {
  const scope = resource.namespaced && namespace ? ['namespaces', namespace] : [];
  const segments = [...scope, resource.plural, ...rest.filter((part) => part !== undefined)];
  return `${rootOf(resource.apiVersion)}/${segments.map(segment).join('/')}`;
}

/** Which kinds a server has, and where. An absence is remembered only briefly, since CRDs get installed. */
export class Discovery {
  readonly #pages = new Map<string, { at: number; value: Promise<unknown> }>();

  constructor(private readonly transport: Transport) {}

  /** Falls back on the group's other versions, the preferred one first, unless `exact`. */
  async resolve(type: ObjectType, exact = false): Promise<Resource> {
    const resource = (await this.#find(type, exact, PRESENT_TTL_MS)) ?? (await this.#find(type, exact, ABSENT_TTL_MS));
    if (!resource) throw new ApiError(`The cluster has no kind ${type.kind} in ${type.apiVersion}.`, 404, 'NoSuchKind');
    return resource;
  }

  /** A group that does not answer, as an aggregated one often does not, is passed over. */
  async resources(group?: string): Promise<ApiResource[]> {
    const page = <T>(path: string, schema: z.ZodType<T>) =>
      this.#page(path, schema, ABSENT_TTL_MS).catch(() => undefined);
    const groups = (await page('/apis', GroupList))?.groups.filter(({ name }) => name === (group ?? name)) ?? [];
    const versions = groups.flatMap(({ preferredVersion, versions }) => [preferredVersion ?? [], versions].flat());
    const served = await Promise.all(
      [...new Set(versions.map(({ groupVersion }) => groupVersion))].map(async (apiVersion) =>
        ((await page(rootOf(apiVersion), ResourceList))?.resources ?? [])
          .filter(({ name }) => !name.includes('/'))
          .map(({ name, kind, singularName, shortNames }) => ({
            apiVersion,
            kind,
            plural: name,
            aliases: [singularName || [], shortNames ?? []].flat(),
          })),
      ),
    );
    return [
      ...new Map(
        served
          .flat()
          .reverse()
          .map((resource) => [typeKey(resource), resource]),
      ).values(),
    ];
  }

  forget({ apiVersion }: ObjectType): void {
    const root = rootOf(apiVersion).replace(/\/[^/]*$/, '');
    for (const path of this.#pages.keys()) if (`${path}/`.startsWith(`${root}/`)) this.#pages.delete(path);
  }

  async #find({ apiVersion, kind }: ObjectType, exact: boolean, ttlMs: number): Promise<Resource | undefined> {
    if (!/^([a-z0-9][a-z0-9.-]*\/)?([a-z0-9]+|\*)$/.test(apiVersion)) return undefined;
    const group = groupOf(apiVersion);
    const inVersion = async (apiVersion: string) => {
      const page = await this.#page(rootOf(apiVersion), ResourceList, ttlMs);
      const found = page?.resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
      return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
    };
    if (!group) return inVersion('v1');
    if (!apiVersion.endsWith('/*')) {
      const resource = await inVersion(apiVersion);
      if (resource || exact) return resource;
    }
    const page = await this.#page(`/apis/${group}`, Group, ttlMs);
    for (const version of page ? [page.preferredVersion, ...page.versions] : []) {
      const resource = version && (await inVersion(version.groupVersion));
      if (resource) return resource;
    }
    return undefined;
  }

  #page<T>(path: string, schema: z.ZodType<T>, ttlMs: number): Promise<T | undefined> {
    const known = this.#pages.get(path);
    if (known && Date.now() - known.at < ttlMs) return known.value as Promise<T | undefined>;
    const value = this.transport
      .json({ path })
      .then((body) => schema.safeParse(body).data ?? Promise.reject(this.transport.garbled()))
      .catch((error) => {
        if (hasStatus(error, 404) && path !== '/api/v1') return undefined;
        this.#pages.delete(path);
        // Every API server has the core group, so this is some other web server.
        throw hasStatus(error, 404) ? this.transport.garbled() : error;
      });
    this.#pages.set(path, { at: Date.now(), value });
    return value;
  }
}
