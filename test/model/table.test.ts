import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selection } from '../../src/model/digest.js';
import { FilteredTable } from '../../src/model/filtered-table.js';
import { LiveTable } from '../../src/model/live-table.js';
import { OverlayTable } from '../../src/model/overlay-table.js';
import { RUNS_OF_REPLICAS } from '../../src/model/replicas.js';

const KEYS = ['a', 'b', 'c', 'd'];
const COLOURS = ['red', 'green', 'blue'];
const writes = fc.array(fc.tuple(fc.constantFrom(...KEYS), fc.option(fc.subarray(COLOURS), { nil: undefined })), {
  maxLength: 12,
});

const sorted = (records) => [...records].sort((a, b) => a.key.localeCompare(b.key));

function write(table, model, [key, colours]) {
  const record = colours && { key, colours, labels: key < 'c' };
  table.set(key, record);
  if (record) model.set(key, record);
  else model.delete(key);
}

const EARLY = selection('early', (records) => records.filter(({ key }) => key < 'c'));

function expectToShow(table, model) {
  expect(sorted(table.all())).toEqual(sorted(model.values()));
  for (const key of KEYS) expect(table.get(key)).toBe(model.get(key));
  for (const colour of COLOURS) {
    const coloured = sorted(model.values()).filter(({ colours }) => colours.includes(colour));
    expect(sorted(table.by('colour', colour))).toEqual(coloured);
    expect(sorted(table.digest('colour', colour, EARLY))).toEqual(EARLY.of(coloured));
    const runs = table.digest('colour', colour, RUNS_OF_REPLICAS);
    expect(sorted(runs.flat())).toEqual(coloured);
    expect(runs.filter((run) => run.some(({ labels }) => labels !== run[0].labels))).toEqual([]);
  }
}

test('a pin stays as it was, and an overlay on it shows only its own writes, however the live table changes', () => {
  fc.assert(
    fc.property(writes, writes, writes, fc.nat(4095), (before, after, simulated, looks) => {
      const [live, liveModel] = [new LiveTable({ colour: (record) => record.colours }), new Map()];
      for (const entry of before) write(live, liveModel, entry);
      const [pinned, pinnedModel] = [live.pin().table, new Map(liveModel)];
      const [overlay, overlayModel] = [new OverlayTable(pinned), new Map(liveModel)];
      const filtered = new FilteredTable(pinned, ({ key }) => key !== 'a');
      for (let step = 0; step < 12; step++) {
        if (after[step]) write(live, liveModel, after[step]);
        if (simulated[step]) write(overlay, overlayModel, simulated[step]);
        // Changes pile up between two looks.
        if (step < 11 && (looks >> step) % 2 === 0) continue;
        expectToShow(live, liveModel);
        expectToShow(pinned, pinnedModel);
        expectToShow(overlay, overlayModel);
        expectToShow(filtered, new Map([...pinnedModel].filter(([key]) => key !== 'a')));
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});
