export const OLDEST_MINOR = 29;
export const NEWEST_MINOR = 37;

export interface KubeVersion {
  /** As the API server reports it; undefined where saved files do not say. */
  readonly reported: string | undefined;
  /** The 1.x release whose rules apply: the cluster's, or the nearest known one. */
  readonly minor: number;
  /** False when the cluster's release is unknown or outside the known range. */
  readonly exact: boolean;
}

export function kubeVersion(reported: string | undefined): KubeVersion {
  const actual = Number(/^v?1\.(\d+)/.exec(reported ?? '')?.[1] ?? Number.NaN);
  const minor = Number.isNaN(actual) ? NEWEST_MINOR : Math.min(NEWEST_MINOR, Math.max(OLDEST_MINOR, actual));
  return { reported, minor, exact: minor === actual };
}

/** Whether the cluster still has a bug, given the patch release that mends it in each 1.x that had it. */
export function predatesFix(
  { reported, minor, exact }: KubeVersion,
  mendedIn: Readonly<Record<number, number>>,
): boolean {
  const patch = exact ? /^v?1\.\d+\.(\d+)/.exec(reported ?? '')?.[1] : 0;
  return patch !== undefined && Number(patch) < (mendedIn[minor] ?? 0);
}
