/** The characters of what Kubernetes generates. They hold no vowel, so that no word comes of them. */
const GENERATED = '[bcdfghjklmnpqrstvwxz2456789]';
const RANDOM = `${GENERATED}{5}`;

export const GENERATED_ENDING = new RegExp(`-${RANDOM}$`);

/** What each controller appends to its own name to name a pod. */
const SUFFIXES = new Map([
  ['Deployment', new RegExp(`^-${GENERATED}{1,10}-${RANDOM}$`)],
  ['ReplicaSet', new RegExp(`^-${RANDOM}$`)],
  ['DaemonSet', new RegExp(`^-${RANDOM}$`)],
  ['StatefulSet', /^-\d+$/],
  ['Job', new RegExp(`^(-\\d+)?-${RANDOM}$`)],
  ['CronJob', new RegExp(`^-\\d+(-\\d+)?-${RANDOM}$`)],
]);

/** A generated name is cut to this length before its five random characters. */
const MAX_BASE = 58;
const AFTER_A_CUT = new RegExp(`^[-\\d]*${GENERATED}{5,15}$|^-${GENERATED}{1,10}-${RANDOM}$`);

export const namesItsPods = (kind: string) => SUFFIXES.has(kind);

/** Whether the pod's name has the form that this workload gives its pods. */
export function couldHaveMade({ kind, name }: { kind: string; name: string }, pod: string): boolean {
  const isCut = pod.length === MAX_BASE + 5 && kind !== 'StatefulSet' && namesItsPods(kind);
  const stem = isCut ? name.slice(0, MAX_BASE) : name;
  if (!pod.startsWith(stem)) return false;
  const suffix = pod.slice(stem.length);
  return (isCut && AFTER_A_CUT.test(suffix)) || (stem === name && SUFFIXES.get(kind)?.test(suffix) === true);
}
