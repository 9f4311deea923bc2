import { list, NOTHING, plain, say, Text } from '../../../model/text.js';
import { figures, resourceWords } from '../../node-report/room.js';
import type { Author } from './author.js';
import type { PodField } from './pod-fields.js';
import { amountIn, type FieldChange, fieldWords } from './pod-fields.js';

function deedOf(field: FieldChange): Text {
  const { section, key, container = '', value, before } = field;
  if (value === undefined) return say`removed ${fieldWords({ ...field, value: before })}`;
  if (before === undefined) return say`added ${fieldWords(field)}`;
  if (section !== 'requests') return say`${plain(section === 'affinity' ? 'changed' : 'set')} ${fieldWords(field)}`;
  const [old, now] = [amountIn({ key, value: before }), amountIn(field)];
  const [from, to] = [figures(key, [old])[0], figures(key, [now])[0]];
  return say`${plain(now > old ? 'raised' : 'lowered')} the ${resourceWords(key)} request of ${container} from ${from} to ${to}`;
}

function capitalised({ parts: [first, ...rest] }: Text): Text {
  if (first === undefined) return NOTHING;
  return new Text([typeof first === 'string' ? first.charAt(0).toUpperCase() + first.slice(1) : first, ...rest]);
}

/** Who wrote these fields, in one sentence. */
export function describeAuthorship(author: Author, fields: readonly FieldChange[]): Text {
  const moot = author.yields ? NOTHING : plain(', whatever its template says');
  return (
    author.describe?.(fields) ??
    say`${capitalised(author.name)} ${list(fields.map(deedOf), 2)} when the pod was created${moot}.`
  );
}

export const containersIn = (fields: readonly PodField[]) =>
  list([...new Set(fields.map(({ container = '' }) => container))], 2);

export function describeInjection(injector: Text, fields: readonly PodField[]): Text {
  return say`${capitalised(injector)} injected the sidecar ${containersIn(fields)}, which is not in the pod's template.`;
}
