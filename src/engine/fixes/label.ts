import type { Fix } from '../pipeline/diagnosis.js';

const PROOFS = { simulated: 'passed simulation', modelled: 'expected to work', unproven: 'untested' };

/** What heads a fix wherever it is shown: what it is, and how far it can be trusted. */
export function fixLabel({ diff, steps, proof, insufficient, question }: Fix, isBest: boolean): string {
  const noun = isBest ? 'Fix' : 'Another fix';
  if (insufficient) return `${noun}, not enough alone`;
  if (diff || steps.length > 0) return `${noun}, ${PROOFS[proof]}`;
  if (question) return `${noun}, needs your value`;
  return isBest ? 'Advice, untested' : 'More advice';
}

/** Its side effects, and that Undo will not be offered, unless one of them says so. */
export function warningsOf({ sideEffects, steps, reversible }: Fix): string[] {
  const said = steps.every(({ verb }) => verb === 'delete') ? /cannot be undone/ : /(?<!that step) cannot be undone/;
  const isSaid = sideEffects.some((effect) => said.test(effect));
  return [...new Set(sideEffects), ...(steps.length > 0 && !reversible && !isSaid ? ['It cannot be undone.'] : [])];
}
