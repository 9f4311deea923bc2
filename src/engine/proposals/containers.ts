import type { Container, PodSpec } from '../../model/raw.js';
import { containerIn } from '../../model/requests.js';
import { list, say } from '../../model/text.js';
import type { UnitTypo } from '../facts/unit-typos.js';
import { resourceWords } from '../node-report/room.js';
import type { Change, Proposal } from './proposal.js';
import { editTemplate } from './proposal.js';

export function editContainer(name: string, edit: (container: Container) => void): Change {
  return editTemplate((template) => {
    const container = containerIn(template.spec, name);
    if (container) edit(container);
  });
}

function correct(spec: PodSpec, typos: readonly UnitTypo[]): void {
  for (const { container, field, resource, meant } of typos) {
    const holder = container === undefined ? spec : containerIn(spec, container);
    const { limits, requests } = holder?.resources ?? {};
    // A request that was only copied from the limit follows the limit.
    const isCopy = field === 'requests' && requests?.[resource] === undefined && limits?.[resource] !== undefined;
    if (!holder || isCopy) continue;
    holder.resources = { ...holder.resources, [field]: { ...holder.resources?.[field], [resource]: meant } };
  }
}

export function correctUnits(typos: readonly UnitTypo[]): Proposal {
  const distinct = new Map(typos.map((typo) => [`${typo.resource} ${typo.written}`, typo]));
  const changes = [...distinct.values()].map(
    ({ resource, written, meant }) => say`${resourceWords(resource)} from ${written} to ${meant}`,
  );
  return {
    title: say`Change ${list(changes, 3)}`,
    fidelity: 'corrects',
    changes: [editTemplate(({ spec }) => correct(spec, typos))],
  };
}
