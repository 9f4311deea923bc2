import { sourceFromObjects } from '../../src/cluster/saved/source.js';
import { investigate } from '../../src/engine/pipeline/diagnose.js';
import { renderForViewer } from '../../src/engine/pipeline/render-for-viewer.js';
import { parseTarget } from '../../src/engine/pipeline/target.js';
import { NOW } from './objects.js';

/** The engine's inputs for a cluster made of these objects; nested arrays are flattened. */
export function sourcesOf(objects, { version = 'v1.34.3', gaps, now = NOW, lookup } = {}) {
  const source = sourceFromObjects(JSON.parse(JSON.stringify(objects.flat(Number.POSITIVE_INFINITY))), {
    version,
    gaps,
  });
  const method = (name) => [name, lookup?.[name] ?? ((...query) => source.lookup[name](...query))];
  return {
    snapshot: source.snapshot,
    lookup: Object.fromEntries(['get', 'list', 'events', 'allows', 'logTail'].map(method)),
    now,
  };
}

/**
 * Diagnoses `ns/pod` or `ns/kind/name` among these objects. Besides the engine's own options it takes `version`, `gaps`,
 * `now`, a `viewer`, and `lookup` methods to use in place of the saved ones. A check that throws fails the test.
 */
export async function explain(target, objects, { viewer, ...options } = {}) {
  const diagnosis = renderForViewer(
    await investigate(parseTarget(target), sourcesOf(objects, options), options),
    viewer,
  );
  const failure = diagnosis.notChecked.find((line) => line.startsWith('The check '));
  if (failure) throw new Error(failure);
  return diagnosis;
}

/** The summary and the chain of the first cause, or of the one with this code, as one text without backticks. */
export function wordsOf(diagnosis, code = diagnosis.causes[0]?.code) {
  const cause = diagnosis.causes.find((candidate) => candidate.code === code);
  return [cause.summary, ...cause.chain].join('\n').replaceAll('`', '');
}

export const codesOf = (diagnosis) => diagnosis.causes.map((cause) => cause.code);
