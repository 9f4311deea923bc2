import { expect, test } from 'vitest';
import { parseTarget } from '../../src/engine/index.js';
import { briefMessage, detailMessage } from '../../src/slack/diagnosis/messages.js';
import { formatDiagnosis } from '../../src/terminal/diagnosis.js';
import { terminalOf } from '../../src/terminal/style.js';
import { explain } from '../support/explain.js';
import { API } from '../support/shapes.js';
import { textOf } from '../support/slack/content.js';
import { SCENES } from './scenes.js';

// After a change of wording, run `npx vitest run test/answers -u` and read the diff as a person on call would.
test.each(Object.entries(SCENES))('the whole answer to %s', async (name, scene) => {
  const [target, objects] = typeof scene[0] === 'string' ? scene : [API, scene];
  const diagnosis = await explain(target, objects);
  const presentation = { offers: [], subject: { cluster: 'prod', target: parseTarget(target) } };
  const detail = detailMessage(diagnosis, presentation);
  const parts = [
    `=== Slack\n${textOf(briefMessage(diagnosis, presentation))}\n`,
    ...(detail ? [`=== Slack, in the thread\n${textOf(detail)}\n`] : []),
    `=== Terminal\n${formatDiagnosis(diagnosis, terminalOf({}, {}))}`,
  ];
  await expect(parts.join('\n')).toMatchFileSnapshot(`golden/${name}.txt`);
});
