import { isRecord, type Path } from '../../model/difference.js';

const HIDDEN = '(hidden)';

/** Annotations that fixes set, whose values are a switch or a node's name. */
const PLAIN_ANNOTATIONS = new Set<unknown>([
  'linkerd.io/inject',
  'sidecar.istio.io/inject',
  'volume.kubernetes.io/selected-node',
]);

function isSecret(path: Path): boolean {
  if (path.at(-2) === 'annotations') return !PLAIN_ANNOTATIONS.has(path.at(-1));
  if (path.at(-1) === 'value') return path.includes('env') || path.includes('httpHeaders');
  return path.includes('args') || path.includes('command') || path[0] === 'data';
}

/** A copy without environment values, arguments or annotations' values. `path` is where the value sits in its object. */
export function masked(value: unknown, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => masked(item, [...path, index]));
  if (isRecord(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, masked(field, [...path, key])]));
  }
  return value !== undefined && isSecret(path) ? HIDDEN : value;
}
