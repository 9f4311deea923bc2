import { type Incident, isOpen } from './incident.js';

/** Bounds the routine diagnoses of one sweep, however much is stuck. */
const MOST_ROUTINE_LOOKS = 25;

/** An alert may hang on this look: there has been no diagnosis yet, or the limit has passed. */
function isUrgent(incident: Incident, now: number): boolean {
  const { shortfall, cause } = incident;
  if (!shortfall || shortfall.lull || isOpen(incident)) return false;
  return !cause || (shortfall.dueAt !== undefined && shortfall.dueAt <= now);
}

const isQuiet = (incident: Incident) => !incident.episode && incident.shortfall?.dueAt === undefined;

/** Whom a sweep looks at again: every urgent one, then the longest overdue. A long queue of quiet jobs comes last. */
export function dueForALook(incidents: readonly Incident[], now: number): Incident[] {
  const overdue = incidents.filter(({ checkAt }) => checkAt !== undefined && checkAt <= now);
  const routine = overdue
    .filter((incident) => !isUrgent(incident, now))
    .sort((a, b) => Number(isQuiet(a)) - Number(isQuiet(b)) || (a.checkAt ?? 0) - (b.checkAt ?? 0));
  return [...overdue.filter((incident) => isUrgent(incident, now)), ...routine.slice(0, MOST_ROUTINE_LOOKS)];
}
