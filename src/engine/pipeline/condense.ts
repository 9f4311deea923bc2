import type { Diagnosis } from './diagnosis.js';

/** A line whose ordinary words are known to this share is a rewording. */
const MOSTLY = 0.7;

const FILLER =
  /^(that|which|this|with|from|does|have|there|their|they|them|only|when|what|while|because|says|event|times?)$/;

/** Names and figures carry a fact by themselves; words do so together. */
function termsOf(sentence: string): { exact: string[]; words: string[] } {
  const exact = sentence.match(/`[^`]+`|\d[\d.,]*\w*/g) ?? [];
  const words =
    sentence
      .replace(/`[^`]+`/g, '')
      .toLowerCase()
      .match(/[a-z]{4,}/g) ?? [];
  const stems = words.filter((word) => !FILLER.test(word)).map((word) => word.slice(0, 5));
  return { exact: exact.map((term) => term.replace(/^`(.*\/)?|[`.,]$/g, '')), words: stems };
}

/** Tells whether a sentence adds to those before it, and remembers it if so. */
function newsFilter(): (sentence: string) => boolean {
  const known = new Set<string>();
  return (sentence) => {
    const { exact, words } = termsOf(sentence);
    const heard = words.filter((word) => known.has(word)).length;
    if (exact.every((term) => known.has(term)) && heard >= MOSTLY * words.length) return false;
    for (const term of [...exact, ...words]) known.add(term);
    return true;
  };
}

/**
 * The answer for a person to read from the top: each fact once, and nothing that does not bear on the pod. In JSON each
 * cause stands alone, so there its chain may repeat its summary.
 */
export function condense(diagnosis: Diagnosis): Diagnosis {
  const isNews = newsFilter();
  isNews(diagnosis.summary);
  const causes = diagnosis.causes.map((cause, index) => {
    const isTold = !isNews(cause.summary) && index > 0;
    const chain = cause.chain.filter(isNews);
    const summary = (isTold && chain.shift()) || cause.summary;
    return { ...cause, summary, chain, evidence: cause.evidence.filter(isNews) };
  });
  const notes = diagnosis.notes.filter(isNews);
  const preemption =
    diagnosis.preemption?.relevant && isNews(diagnosis.preemption.summary) ? diagnosis.preemption : null;
  // A spread would word every node, which is done only on demand.
  return Object.create(diagnosis, Object.getOwnPropertyDescriptors({ causes, notes, preemption }));
}
