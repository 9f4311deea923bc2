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

const isLasting = (step: Fix['steps'][number]) =>
  step.verb === 'patch' ? !step.inverse : step.verb === 'delete' && step.target.kind !== 'Pod';

/** Its side effects, and that Undo will not be offered. They say that themselves of a lasting step, and of deletions. */
export function warningsOf({ sideEffects, steps, reversible }: Fix): string[] {
  const isSaid = steps.some(isLasting) || steps.every(({ verb }) => verb === 'delete');
  return [...new Set(sideEffects), ...(reversible || isSaid ? [] : ['It cannot be undone.'])];
}
