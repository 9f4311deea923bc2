import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseConfigFile } from '../../src/config/config-file.js';
import { Config } from '../../src/config/schema/config.js';
import { Environment } from '../../src/config/schema/environment.js';

const shapeOf = (schema) => z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
const childrenOf = (shape) => Object.entries((shape.items ?? shape).properties ?? {});

function typeOf(shape) {
  if (shape.title) return shape.title;
  if (shape.enum) return shape.enum.map((value) => `\`${value}\``).join(', ');
  if (shape.type === 'array') return shape.items.properties ? 'list' : `list of: ${typeOf(shape.items)}`;
  return shape.type === 'object' ? (shape.properties ? 'section' : 'map') : shape.type;
}

function rows(shape, prefix = '') {
  return childrenOf(shape).flatMap(([name, child]) => {
    const key = prefix + name;
    expect(child.description, `${key} needs a description`).toBeTruthy();
    const isRequired = (shape.items ?? shape).required?.includes(name);
    const initial = ['string', 'number', 'boolean'].includes(typeof child.default) ? `\`${child.default}\`` : '';
    const row = `| \`${key}\` | ${typeOf(child)} | ${isRequired ? 'required' : initial} | ${child.description} |`;
    return [row, ...rows(child, `${key}${child.items ? '[]' : ''}.`)];
  });
}

const table = (shape, heading = 'Key') =>
  [`| ${heading} | Type | Default | Meaning |`, '|---|---|---|---|', ...rows(shape)].join('\n');

const INTRODUCTION = `# Configuration

<!-- Generated from src/config/schema. To update: npx vitest run test/config/reference.test.ts -u -->

Credentials and addresses come from the environment, or from \`.env\` in the working folder; the environment wins.
Everything else is in the YAML file that \`WHY_PENDING_CONFIG\` names. Every section is optional. Both are read once, at
start, and a mistake stops the start with its key and line. \`why-pending doctor\` checks the rest.

\`\`\`yaml
alerts:
  channel: C0123456789
  pendingFor: 5m
remediation:
  operators:
    - slackUsers: [U0123456789]
      kubernetesGroups: ["why-pending:platform"]
\`\`\`

A duration is a number and a unit (\`s\`, \`m\`, \`h\`, \`d\`), or several: \`90s\`, \`1h30m\`. In a name pattern, \`*\` stands for
any characters; quote a pattern that starts with it.`;

test('docs/configuration.md is what the schema says', async () => {
  const sections = childrenOf(shapeOf(Config)).map(
    ([name, shape]) => `## ${name}\n\n${shape.description}\n\n${table(shape)}`,
  );
  const page = [INTRODUCTION, `## Environment\n\n${table(shapeOf(Environment), 'Variable')}`, ...sections].join('\n\n');
  await expect(`${page}\n`).toMatchFileSnapshot('../../docs/configuration.md');
});

test.each(['configuration', 'alerts', 'gitops', 'operations'])('the examples in docs/%s.md are valid', (page) => {
  const text =
    page === 'configuration' ? INTRODUCTION : readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8');
  const examples = [...text.matchAll(/```yaml\n([^`]*)```/g)];
  expect(examples).not.toEqual([]);
  for (const [, yaml] of examples) expect(() => parseConfigFile(yaml, page)).not.toThrow();
});
