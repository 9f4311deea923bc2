import {
  concernsPlacement,
  type Difference,
  differences,
  fieldOf,
  type Path,
  valueAt,
} from '../../model/difference.js';
import type { PodTemplate } from '../../model/raw.js';
import { say, type Text } from '../../model/text.js';

const MAX_VALUE = 80;

/** `containers[main].resources.requests.cpu`: list items go by their names where they have one. */
function nameOf(path: Path, template: PodTemplate): string {
  const segments = path.map((key, index) => {
    if (typeof key === 'string') return `.${key}`;
    return `[${fieldOf(valueAt(template, path.slice(0, index + 1)), 'name') ?? key}]`;
  });
  return segments.join('').replace(/^\.(spec\.)?/, '');
}

const written = (value: unknown) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

function describe({ path, before, after }: Difference, template: PodTemplate): Text {
  const annotated = path.indexOf('annotations');
  const field = nameOf(annotated < 0 ? path : path.slice(0, annotated + 1), template);
  const isPublic =
    concernsPlacement(path) || path[1] === 'labels' || ['image', 'claimName'].includes(String(path.at(-1)));
  const [was, is] = [written(before), written(after)];
  const showable = isPublic && Math.max(was.length, is.length) <= MAX_VALUE;
  if (after === undefined) return say`${field} was removed`;
  if (before === undefined) return showable ? say`${field} was set to ${is}` : say`${field} was added`;
  return showable ? say`${field} went from ${was} to ${is}` : say`${field} changed`;
}

/** How a template changed, what bears on placement first. Values that may be secret are left out. */
export function describeTemplateChanges(before: PodTemplate, after: PodTemplate): Text[] {
  return differences(before, after)
    .filter(({ path }) => path.at(-1) !== 'creationTimestamp')
    .sort((a, b) => Number(concernsPlacement(b.path)) - Number(concernsPlacement(a.path)))
    .map((difference) => describe(difference, after));
}
