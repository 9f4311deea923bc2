import { nearestMiss } from '../../../model/near-miss.js';
import { list, NOTHING, say, type Text } from '../../../model/text.js';
import { getOrCompute } from '../../../util/memo.js';
import { blockedBy } from '../../facts/placement.js';
import type { Demand, Device, SelectorFailure } from '../../filters/devices.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

/** A device's attributes and capacities, by their names without a domain. */
function propertiesOf({ attributes, capacity }: Device): [string, string][] {
  return Object.entries({ ...attributes, ...capacity }).map(([name, value]) => [
    name.replace(/.*\//, ''),
    String(Object.values(value ?? {})[0]),
  ]);
}

/** What the class's devices have for the properties that the selectors mention. */
function valuesOnOffer({ selectors, ofClass }: Demand): Text[] {
  const words = new Set(selectors.join(' ').split(/\W+/));
  const values = new Map<string, Set<string>>();
  for (const [name, value] of [...ofClass].flatMap(propertiesOf)) {
    if (words.has(name)) getOrCompute(values, name, () => new Set()).add(value);
  }
  return [...values].slice(0, 2).map(([name, seen]) => say`${name} is ${list([...seen].sort(), 3, 'or')}`);
}

function driversConflict(className: string): Finding {
  return {
    summary: say`The pod's request for a device of class ${className} selects two different drivers, and no device has both.`,
    chain: [
      say`A device has to pass the selectors of the class and those of the claim.`,
      say`For class ${className} they compare ${'device.driver'} with different names.`,
    ],
    proposals: [advise(say`Recreate the claim, or its template, with selectors that agree with class ${className}`)],
  };
}

function selectorFails(
  { source, className }: Demand,
  { device, missingKey }: SelectorFailure,
  inClass: boolean,
): Finding {
  const names = propertiesOf(device).map(([name]) => name);
  const meant = names.includes(missingKey) ? undefined : nearestMiss(missingKey, names);
  const where = inClass ? say`DeviceClass ${className}` : say`${source}`;
  const hint = names.includes(missingKey)
    ? say` It has that name elsewhere: check the domain, and ${'attributes'} against ${'capacity'}.`
    : meant
      ? say` It has the similar ${meant}.`
      : NOTHING;
  const change = meant
    ? say`reads ${meant}`
    : names.includes(missingKey)
      ? say`reads ${missingKey} where the device has it`
      : say`tests for ${missingKey} with ${'has()'} before it reads it`;
  return {
    summary: say`A device selector in ${where} reads ${missingKey}, which device ${device.id} does not have.${hint}`,
    chain: [
      say`When a selector fails on one device, the scheduler gives up on the pod, even if another device would match.`,
      ...(names.length > 0 ? [say`The device has ${list(names, 6)}.`] : []),
    ],
    proposals: [
      advise(
        inClass ? say`Give ${where} a selector that ${change}` : say`Recreate ${where} with a selector that ${change}`,
      ),
    ],
  };
}

function matchesNothing(demand: Demand): Finding {
  const { source, className, selectors, matching } = demand;
  const values = valuesOnOffer(demand);
  const scope = matching.size > 0 ? say` on the nodes open to the pod` : NOTHING;
  return {
    summary: say`No device of class ${className}${scope} matches the selector in ${source}.${values.length > 0 ? say` On the class's devices, ${list(values)}.` : NOTHING}`,
    chain: selectors.slice(0, 3).map((selector) => say`It asks for ${selector}.`),
    proposals: [
      advise(say`Recreate ${source} with a selector that a device matches, or add a node with such a device`),
    ],
  };
}

function find(context: CauseContext): Finding | undefined {
  const [conflict] = blockedByDevices(context, 'drivers-conflict');
  if (conflict) return driversConflict(conflict.blocker.name);
  // A failure stops the pod although other nodes fit, as long as the scheduler gets as far as that node's devices.
  const reached = blockedBy(context.placement.all, 'DynamicResources').filter(({ blockers }) => blockers.length === 1);
  const failing = [
    ...reached.flatMap(({ by }) => by),
    ...blockedByDevices(context, 'selector-fails').map(({ blocker }) => blocker),
  ];
  const { demand, failure } = failing.find((blocker) => blocker.failure) ?? {};
  if (demand && failure) return selectorFails(demand, failure, !demand.ofClass.has(failure.device));
  const unmatched = blockedByDevices(context, 'no-match')[0]?.blocker.demand;
  return unmatched && matchesNothing(unmatched);
}

export const deviceSelectorsConflict: CauseDefinition = {
  code: 'device-selectors-conflict',
  meaning:
    "No device passes a resource claim's CEL selectors: they contradict its DeviceClass, ask for what no device has, or fail on an attribute that a device lacks.",
  cure: "Recreate the claim, or its template, with a corrected selector. A claim's spec cannot be changed.",
  stages: ['unscheduled'],
  find,
};
