import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MANIFEST } from '../support/slack/manifest.js';

const LINK = /https:\/\/api\.slack\.com\/apps\?new_app=1&manifest_json=\S+/;

test('the README’s link creates the app from the manifest (rewrite it with vitest -u)', async () => {
  const readme = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');
  expect(readme).toMatch(LINK);
  const link = `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(MANIFEST))}`;
  await expect(readme.replace(LINK, link)).toMatchFileSnapshot('../../README.md');
});

test('the manifest keeps Slack’s limits on names and descriptions', () => {
  const { display_information: about, features } = MANIFEST;
  expect(about.description.length).toBeLessThanOrEqual(140);
  for (const { name, description } of features.shortcuts) {
    expect(name.length).toBeLessThanOrEqual(24);
    expect(description.length).toBeLessThanOrEqual(50);
  }
});
