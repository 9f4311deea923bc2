import { nearestMiss } from '../../../model/near-miss.js';
import { containersOf } from '../../../model/raw.js';
import { isExtendedResource } from '../../../model/requests.js';
import { list, NOTHING, say, type Text } from '../../../model/text.js';
import { platformResource } from '../../integrations/index.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { roomCause } from './room-finding.js';

function rename(resource: string, meant: string): Proposal {
  const change = editTemplate(({ spec }) => {
    for (const { resources } of containersOf(spec)) {
      for (const quantities of [resources?.requests, resources?.limits]) {
        const quantity = quantities?.[resource];
        if (!quantities || quantity === undefined) continue;
        quantities[meant] = quantity;
        delete quantities[resource];
      }
    }
  });
  return { title: say`Request ${meant} instead of ${resource}`, fidelity: 'corrects', changes: [change] };
}

/** What nodes offer of the same family: other page sizes, or other devices. */
function relativesOf(resource: string, { snapshot }: CauseContext): string[] {
  const isRelative = isExtendedResource(resource)
    ? isExtendedResource
    : (name: string) => name.startsWith('hugepages-') && resource.startsWith('hugepages-');
  const sizes = new Set(snapshot.nodes.map((node) => node.allocatable));
  const offered = [...sizes].flatMap((size) => Object.keys(size).filter((name) => size[name]));
  return [...new Set(offered)].filter(isRelative).sort();
}

function sourceOf(resource: string): { fact: Text; advice: Text } {
  if (isExtendedResource(resource)) {
    return {
      fact: say`A node advertises ${resource} only if it has the hardware and a device plugin for it is running.`,
      advice: say`Add a node that has ${resource}, or install its device plugin on one`,
    };
  }
  if (resource.startsWith('hugepages-')) {
    return {
      fact: say`A node advertises huge pages only if they were set aside before its kubelet started.`,
      advice: say`Set aside ${resource} on a node and restart its kubelet`,
    };
  }
  return {
    fact: say`The kubelet reports what a node has in ${'status.allocatable'}; an absent entry counts as none.`,
    advice: say`Find out why the kubelet reports no allocatable ${resourceWords(resource)}`,
  };
}

export const resourceNotAdvertised = roomCause({
  code: 'resource-not-advertised',
  meaning: 'The pod requests a device, huge pages or another resource that no node open to it has any of.',
  cure: 'Correct the name of the resource, or add a node that advertises it.',
  explain({ shortage: { resource, needed } }, context) {
    const elsewhere = context.snapshot.nodes.some((node) => node.allocatable[resource]);
    const relatives = elsewhere ? [] : relativesOf(resource, context);
    const similar = isExtendedResource(resource) ? nearestMiss(resource, relatives) : undefined;
    // Names that differ in a figure, such as two sizes of a partitioned GPU, are different things.
    const meant = similar?.replace(/\D/g, '') === resource.replace(/\D/g, '') ? similar : undefined;
    const lack = say`The pod requests ${resource === 'pods' ? say`a pod slot` : amountOf(resource, needed)}, and no node${elsewhere ? say` open to it` : NOTHING} advertises any.`;
    const offered =
      relatives.length > 0 ? say` Nodes do have ${meant ? say`the similar ${meant}` : list(relatives, 3)}.` : NOTHING;
    const { fact, advice } = platformResource(resource) ?? sourceOf(resource);
    return {
      variant: meant ? 'typo' : undefined,
      lacksRoom: false,
      summary: say`${lack}${offered}`,
      chain: [lack, meant ? say`Resource names must match exactly, and nodes advertise ${meant}.` : fact],
      proposals: [meant ? rename(resource, meant) : advise(advice)],
    };
  },
});
