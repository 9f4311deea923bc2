import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Document, visit } from 'yaml';
import { PERMISSIONS } from '../../src/cluster/permissions.js';
import { Config } from '../../src/config/schema/config.js';
import { PLATFORM_KINDS } from '../../src/engine/pipeline/diagnosis.js';

const CHART = '../../deploy/helm/why-pending';

test("the chart's read rules are the permissions that the bot uses (rewrite them with vitest -u)", async () => {
  const rules = PERMISSIONS.filter(({ need }) => need !== 'opt-in').map(({ group, resources, verbs }) => ({
    apiGroups: [group],
    resources,
    verbs,
  }));
  const document = new Document(rules, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(key, list) {
      list.flow = key === 'value';
    },
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  await expect(text).toMatchFileSnapshot(`${CHART}/files/read-rules.yaml`);
});

test('the values schema knows the sections of the config, and all of remediation', () => {
  const schema = JSON.parse(readFileSync(new URL(`${CHART}/values.schema.json`, import.meta.url), 'utf8'));
  const { properties } = schema.properties.config;
  expect(Object.keys(properties).sort()).toEqual(Object.keys(Config.shape).sort());
  const remediation = Config.shape.remediation.unwrap().shape;
  expect(Object.keys(properties.remediation.properties).sort()).toEqual(Object.keys(remediation).sort());
  expect(properties.remediation.properties.platform.items.enum).toEqual(PLATFORM_KINDS);
});
