import fc from 'fast-check';

/** Seeded and quick. FUZZ_RUNS and FUZZ_SEED make a long run of it. */
export function fuzz(property) {
  fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
}

const edit = fc.record({ at: fc.nat(), removed: fc.nat(3), added: fc.uint8Array({ maxLength: 3 }) });

/** The bytes with a few of them changed, added or left out. */
export function damaged(bytes) {
  return fc.tuple(bytes, fc.array(edit, { minLength: 1, maxLength: 4 })).map(([original, edits]) =>
    edits.reduce((result, { at, removed, added }) => {
      const start = at % (result.length + 1);
      return Buffer.concat([result.subarray(0, start), added, result.subarray(start + removed)]);
    }, original),
  );
}
