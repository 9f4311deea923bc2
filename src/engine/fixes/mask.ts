import { isRecord, type Path } from '../../model/difference.js';

const HIDDEN = '(hidden)';

/** Annotations that fixes set, whose values are a node's name, labels or tolerations. */
const PLACEMENT_ANNOTATION = /\/(selected-node|node-selector|defaultTolerations)$/;
/** No secret is a switch. */
const SWITCH = /^(true|false|enabled|disabled)$/;

function isSecret(path: Path, value: unknown): boolean {
  if (path.at(-2) === 'annotations')
    return !SWITCH.test(String(value)) && !PLACEMENT_ANNOTATION.test(String(path.at(-1)));
  if (path.at(-1) === 'value') return path.includes('env') || path.includes('httpHeaders');
  return path.includes('args') || path.includes('command') || path[0] === 'data';
}

/** A copy without environment values, arguments or annotations' values. `path` is where the value sits in its object. */
export function masked(value: unknown, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => masked(item, [...path, index]));
  if (isRecord(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, masked(field, [...path, key])]));
  }
  return value !== undefined && isSecret(path, value) ? HIDDEN : value;
}
