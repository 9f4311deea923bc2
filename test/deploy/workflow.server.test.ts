import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { binary } from '../support/binaries.js';

const WORKFLOW = '.github/workflows/ci.yml';

test('the workflow passes actionlint', async () => {
  const { status, stdout } = spawnSync(await binary('actionlint'), [WORKFLOW], { encoding: 'utf8' });
  expect([stdout, status]).toEqual(['', 0]);
});

test('the line in which it names the published image is in the chart’s values', () => {
  const [, line] = /sed -i "s\|(.*?)\|/.exec(readFileSync(WORKFLOW, 'utf8'));
  expect(readFileSync('deploy/helm/why-pending/values.yaml', 'utf8')).toMatch(new RegExp(line, 'm'));
});
