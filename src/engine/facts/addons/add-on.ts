import { found, type Lookup } from '../../../model/lookup.js';
import type { PodTemplate } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { type RawWorkload, templateOf, type Workload, type WorkloadKind } from '../../../model/workload.js';

/** A workload that is part of the platform, such as a scheduler or a node plugin, read whole. */
export interface AddOn {
  readonly workload: Workload;
  readonly object: RawWorkload;
  readonly template: PodTemplate;
}

export interface AddOns {
  readonly addOns: AddOn[];
  /** False when a candidate was not read, so that an absence proves nothing. */
  readonly complete: boolean;
}

export const SERVICE_KINDS: readonly WorkloadKind[] = ['Deployment', 'StatefulSet', 'DaemonSet'];
const MAX_READS = 40;

const searches = new WeakMap<readonly Workload[], Map<string, Workload[]>>();

export function runs(workload: Workload, pattern: RegExp): boolean {
  return workload.programs.some((program) => pattern.test(program));
}

/** The workloads whose name, image or executable matches. */
export function workloadsLike(snapshot: Snapshot, pattern: RegExp, kinds = SERVICE_KINDS): Workload[] {
  return kinds.flatMap((kind) => {
    const workloads = snapshot.tables.workloads.by('kind', kind);
    if (workloads.length === 0) return [];
    const known = searches.get(workloads) ?? new Map<string, Workload[]>();
    searches.set(workloads, known);
    const matching =
      known.get(pattern.source) ??
      workloads.filter((workload) => pattern.test(workload.name) || runs(workload, pattern));
    known.set(pattern.source, matching);
    return matching;
  });
}

/** Adds the other workloads of a kind where they are few: an add-on under an unusual name is known only by its spec. */
export function withOthersIfFew(snapshot: Snapshot, likely: readonly Workload[], kind: WorkloadKind): Workload[] {
  const all = [...new Set([...likely, ...snapshot.tables.workloads.by('kind', kind)])];
  return all.length <= MAX_READS ? all : [...likely];
}

export function mountsHostPath({ template }: AddOn, pattern: RegExp): boolean {
  return template.spec.volumes?.some(({ hostPath }) => pattern.test(hostPath?.path ?? '')) ?? false;
}

/** Reads the first few of the candidates, so put the likeliest first. */
export async function readAddOns(lookup: Lookup, candidates: readonly Workload[]): Promise<AddOns> {
  const reads = await Promise.all(
    candidates.slice(0, MAX_READS).map(async (workload) => {
      const object = found(await lookup.get<RawWorkload>(refOf(workload)));
      const template = object && templateOf(object);
      return object && template ? [{ workload, object, template }] : [];
    }),
  );
  const addOns = reads.flat();
  return { addOns, complete: addOns.length === candidates.length };
}

/** Whether `name` stands in `text` as whole words, as `pool-b` does in `eks-pool-b-1f2e` but not in `pool-blue`. */
export function hasWords(text: string, name: string): boolean {
  const words = (value: string) => `-${value.toLowerCase().replace(/[^a-z0-9]+/g, '-')}-`;
  return name !== '' && words(text).includes(words(name));
}

/** The release in an image's tag, such as `24.3.0`; undefined for a tag like `latest`. */
export function releaseOf(image: string | undefined): string | undefined {
  return /:v?(?:\d{8}-v)?(\d+\.\d+(?:\.\d+)?)[^/:]*$/.exec(image?.replace(/@.*/, '') ?? '')?.[1];
}

export function isBefore(release: string, other: string): boolean {
  return release.localeCompare(other, 'en', { numeric: true }) < 0;
}
