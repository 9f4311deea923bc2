import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usageMessage } from '../../src/bot/answers/messages/help.js';
import { listMessage } from '../../src/bot/answers/messages/list.js';
import { pickerMessage } from '../../src/bot/answers/messages/picker.js';
import { modal, notice } from '../../src/slack/blocks.js';
import { diffText } from '../../src/slack/diagnosis/diff.js';
import { briefMessage, detailMessage, wholeMessage } from '../../src/slack/diagnosis/messages.js';
import { nodesMessage } from '../../src/slack/diagnosis/nodes.js';
import { controlsOf, messageProblems, modalProblems, textOf } from '../support/slack/stand-in.js';
import * as any from './arbitraries.js';

const pick = { cluster: 'c'.repeat(63), private: false, threadTs: undefined };

function expectSafe(message) {
  expect(messageProblems(message)).toEqual([]);
  expect(JSON.stringify(message.blocks).length).toBeLessThan(10_000);
  expect(message.text).toMatch(/^[^<>\n]{1,600}$/);
  const formatted = message.blocks
    .flatMap((block) => block.text ?? block.elements ?? [])
    .filter(({ type }) => type === 'mrkdwn');
  for (const { text, verbatim } of formatted) {
    expect(verbatim).toBe(true);
    expect(text.replace(/<!date\^\d+\^[^<>]*>/g, '')).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
    const outsideCode = text.replace(/```\n[\s\S]*?\n```/g, ' ').replace(/`[^`\n]+`/g, ' ');
    expect(outsideCode).not.toMatch(/[`~]/);
    // Our own bold opens a line; no other asterisk is left.
    expect(outsideCode.replace(/^\*[^*\n]*\*/gm, '')).not.toContain('*');
  }
}

test('any diagnosis fits, pings no one and keeps its formatting', () => {
  const property = fc.property(any.diagnosis, any.target, (diagnosis, target) => {
    const offers = diagnosis.fixes.map(({ id }) => ({ fixId: id, kind: 'apply', id }));
    const shown = { offers, subject: { cluster: pick.cluster, target }, namesCluster: true };
    const [brief, whole] = [briefMessage(diagnosis, shown), wholeMessage(diagnosis, shown)];
    const messages = [brief, whole, detailMessage(diagnosis, shown)].filter(Boolean);
    for (const message of [...messages, nodesMessage(diagnosis)]) expectSafe(message);
    expect(modalProblems(modal('All nodes', nodesMessage(diagnosis).blocks))).toEqual([]);
    for (const message of [brief, whole]) {
      expect(textOf(message)).toMatch(/Observed <!date.*12:00 UTC>/);
      expect(controlsOf(message).map(({ label }) => label)).toContain('Re-check');
    }
    for (const message of messages) {
      expect(JSON.stringify(message)).not.toContain('STEP-BODY');
      // A button is only ever shown with the whole of its diff.
      for (const { value } of controlsOf(message).filter(({ action_id }) => action_id.startsWith('apply'))) {
        const { diff } = diagnosis.fixes.find(({ id }) => id === value);
        expect(textOf(message)).toContain(diff && diffText(diff));
      }
    }
  });
  fc.assert(property, { seed: 3, numRuns: 150 });
});

test('so does any list, picker or notice', () => {
  const entry = fc.record({ target: any.target, pods: fc.nat(9999), since: fc.constant(0), cause: any.cause });
  const property = fc.property(
    fc.uniqueArray(entry, { maxLength: 30, size: 'max', selector: ({ target }) => JSON.stringify(target) }),
    any.hostile,
    (entries, text) => {
      const facts = { place: '`shop`', notChecked: [text], now: 600_000, namesCluster: true, pick, remarks: [] };
      const choices = entries.map(({ target, pods }) => ({ target, stuck: pods }));
      for (const message of [
        listMessage(entries, facts),
        pickerMessage(text, choices, pick),
        notice(text),
        usageMessage(text),
      ]) {
        expectSafe(message);
      }
    },
  );
  fc.assert(property, { seed: 4, numRuns: 60 });
});
