import { containerIn } from '../../../model/requests.js';
import { list, say, type Text } from '../../../model/text.js';
import { type Change, editTemplate } from '../../proposals/proposal.js';

export interface ResourceSetting {
  readonly container: string;
  readonly field: 'requests' | 'limits';
  readonly resource: string;
  readonly value: string;
}

export function setResources(settings: readonly ResourceSetting[]): Change {
  return editTemplate((template) => {
    for (const { container: name, field, resource, value } of settings) {
      const container = containerIn(template.spec, name);
      if (!container) continue;
      container.resources = { ...container.resources, [field]: { ...container.resources?.[field], [resource]: value } };
    }
  });
}

/** "`limits.cpu: 1` and `limits.memory: 1Gi` on `main`". */
export function settingWords(settings: readonly ResourceSetting[]): Text {
  const values = new Set(settings.map(({ field, resource, value }) => `${field}.${resource}: ${value}`));
  return say`${list([...values], 4)} on ${list([...new Set(settings.map(({ container }) => container))], 3)}`;
}
