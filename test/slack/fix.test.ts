import { expect, test } from 'vitest';
import { diffText } from '../../src/slack/diagnosis/diff.js';
import { fixBlocks } from '../../src/slack/diagnosis/fix.js';
import { controlsOf, displayProblems, textOf } from '../support/slack/stand-in.js';

const lines = (...all) => all.join('\n');
const POD = ['# Deployment shop/api', '  spec:', '    template:', '      spec:'];

test.each([
  [
    lines(
      ...POD,
      '        containers:',
      '        - name: main',
      '          resources:',
      '-           cpu: 9',
      '+           cpu: 1',
    ),
    lines(
      '`Deployment shop/api` at `spec.template.spec.containers[main].resources`',
      '```',
      '- cpu: 9',
      '+ cpu: 1',
      '```',
    ),
  ],
  [
    lines(...POD, '        nodeSelector:', '-         pool: a', '+       tolerations:', '+       - key: a'),
    lines(
      '`Deployment shop/api` at `spec.template.spec`',
      '```',
      '  nodeSelector:',
      '-   pool: a',
      '+ tolerations:',
      '+ - key: a',
      '```',
    ),
  ],
  [
    lines('# delete Pod shop/db-0', '# create StorageClass fast', '+ provisioner: x'),
    lines('`delete Pod shop/db-0`', '`create StorageClass fast`', '```', '+ provisioner: x', '```'),
  ],
])('a diff leads with what changes, and loses nothing: %#', (diff, shown) => expect(diffText(diff)).toBe(shown));

test('a confirmation never cuts a warning, and says once that a fix cannot be undone', () => {
  const target = { kind: 'PersistentVolumeClaim', namespace: 'billing', name: 'data' };
  const lasting = 'Deletes PersistentVolumeClaim `billing/data`, which cannot be undone.';
  const shown = (sideEffects) => {
    const fix = {
      id: 'f',
      title: 'Recreate the claim',
      proof: 'modelled',
      outcome: '',
      diff: '',
      steps: [{ verb: 'delete', target }],
      sideEffects,
    };
    const message = { blocks: fixBlocks(fix, [{ fixId: 'f', kind: 'apply', id: 'o' }], { cluster: 'prod' }) };
    expect(displayProblems(message)).toEqual([]);
    expect(textOf(message).match(/cannot be undone/g)).toHaveLength(1);
    return controlsOf(message)[0].confirm.text.text;
  };
  expect(shown([lasting])).toMatch(
    /^PersistentVolumeClaim billing\/data in prod: Recreate the claim\. Deletes .* undone\.$/,
  );
  expect(shown([`It ${'really '.repeat(35)}matters.`, lasting])).toMatch(
    /^Recreate the claim\. Deletes .* undone\. Read the rest in the message first\.$/,
  );
});
