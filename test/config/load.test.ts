import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { missingCredentials } from '../../src/config/credentials.js';
import { ConfigError } from '../../src/config/error.js';
import { loadSettings } from '../../src/config/load.js';
import { temporaryFolder } from '../support/processes.js';

const folder = temporaryFolder('config');
afterAll(folder.remove);
let runs = 0;

function load({ yaml, dotenv, env } = {}) {
  const cwd = join(folder.path, String(runs++));
  mkdirSync(cwd);
  if (yaml !== undefined) writeFileSync(join(cwd, 'config.yaml'), yaml);
  if (dotenv !== undefined) writeFileSync(join(cwd, '.env'), dotenv);
  return loadSettings({ cwd, env: { WHY_PENDING_CONFIG: yaml === undefined ? undefined : 'config.yaml', ...env } });
}

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('the config file', () => {
  const YAML = 'alerts:\n  channel: "C0123"\n  pendingFor: 1h30m\n';

  test.each([
    ['as typed', YAML],
    ['with a byte order mark and CRLF', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
    ['as UTF-16', utf16(YAML)],
    ['among empty documents and comments', `# ours\n---\n---\n${YAML}---\n# end\n`],
    ['pasted from a web page', `\`\`\`yaml\n${YAML.replaceAll(' ', '\u00a0').replace(/"(.*)"/, '“$1”')}\`\`\`\n`],
    ['with sections left empty', `${YAML}  routes:\naccess:\nremediation:\n  # operators: []\n`],
  ])('is read %s', (_, yaml) => {
    expect(load({ yaml }).config.alerts).toMatchObject({ channel: 'C0123', pendingFor: 5_400_000 });
  });

  test('may be empty or absent', () => {
    expect(load({ yaml: '# nothing yet\n' }).config).toEqual(load().config);
    expect(load().config).toMatchObject({ clusters: [{ name: 'default' }], alerts: { pendingFor: 300_000 } });
  });

  test('names saved clusters relative to itself', () => {
    const [{ files }] = load({ yaml: 'clusters:\n- {name: saved, files: [dump]}' }).config.clusters;
    expect(files).toEqual([join(folder.path, String(runs - 1), 'dump')]);
  });

  test.each([
    ['alerts:\n  pendingFor: 300', ', line 2: `alerts.pendingFor` must be a duration from 1s'],
    ['alerts:\n  pendingFor: 500ms', ', line 2: `alerts.pendingFor` must be a duration from 1s'],
    ['alerts:\n  remindEvery: often', ', line 2: `alerts.remindEvery` must be a duration'],
    ['alerts:\n  channel: "#ops"', ', line 2: `alerts.channel` must be a channel ID'],
    ['alerts:\n  channel: #ops', ', line 2: `alerts.channel` must be a channel ID'],
    ['alerts:\n\n  pending_for: 5m', ', line 3: `alerts.pending_for` is not a setting; did you mean `pendingFor`?'],
    ['alerts:\nchannel: C0123', ', line 2: `channel` belongs under `alerts:`'],
    ['alerts:\n  ignore:\n  - namespaces:', ', line 3: `alerts.ignore[0].namespaces` must be a list'],
    ['alerts:\n  ignore:\n  - {}', ', line 3: `alerts.ignore[0]` is empty'],
    [
      'alerts:\n  routes:\n  - clusters: [prod]',
      ', line 3: `alerts.routes[0].clusters[0]` names no configured cluster',
    ],
    ['alerts:\n\tchannel: C0123', ', line 2: YAML is indented with spaces'],
    ['alerts: {}\nalerts: {}', ', line 2: this key appears twice'],
    ['alerts: {}\n---\naccess: {}', ', line 2: a second YAML document'],
    ['alerts:\n  ignore:\n  - names: [*-canary]', ', line 3: a value that starts with * needs quotes'],
    ['clusters:\n- name: a\n- name: A', ', line 3: `clusters[1].name` is the name of an earlier cluster'],
    ['remediation:\n  enabled: no', ', line 2: `remediation.enabled` must be true or false'],
    ['remediation:\n  tolerableTaints:\n', ', line 2: `remediation.tolerableTaints` must be a list'],
    [
      'remediation:\n  operators:\n  - slackUsers: [U0123]',
      ', line 3: `remediation.operators[0].kubernetesGroups` is missing',
    ],
    [
      'remediation:\n  operators:\n  - slackUsers: [U0123]\n    kubernetesGroups:\n    - system:masters',
      ', line 5: `remediation.operators[0].kubernetesGroups[0]` must start with `why-pending:`',
    ],
    ['SLACK_BOT_TOKEN=xoxb-secret', ', line 1: expected sections such as `alerts:`'],
    [`# ${'x'.repeat(1_048_576)}`, ' is larger than the limit of 1 MiB'],
  ])('is refused with its key and line (%#)', (yaml, sentence) => {
    expect(() => load({ yaml })).toThrow(`config.yaml${sentence}`);
  });

  test('must exist if it is named', () => {
    expect(() => load({ env: { WHY_PENDING_CONFIG: 'absent.yaml' } })).toThrow(/absent.yaml, which does not exist/);
    expect(() => load({ env: { WHY_PENDING_CONFIG: '.' } })).toThrow('is a folder');
  });
});

describe('the environment', () => {
  test.each([
    'SLACK_BOT_TOKEN=xoxb-1',
    'export SLACK_BOT_TOKEN = "xoxb-1"  # the bot',
    'SLACK_BOT_TOKEN=xoxb-1 # the bot\r\nPORT=\r\n',
    '$env:SLACK_BOT_TOKEN=“xoxb-1”',
    'OTHER_KEY="line one\nline two"\nSLACK_BOT_TOKEN=xoxb-1',
    utf16('SLACK_BOT_TOKEN=xoxb-1\r\n'),
  ])('is read from .env (%#)', (dotenv) => {
    expect(load({ dotenv }).env).toMatchObject({ SLACK_BOT_TOKEN: 'xoxb-1', PORT: 3000 });
  });

  test('wins over .env, unless it is empty', () => {
    const { env } = load({ dotenv: 'PORT=1\nHOST=::1', env: { PORT: '2\n', HOST: '' } });
    expect(env).toMatchObject({ PORT: 2, HOST: '::1' });
  });

  test.each([
    [{ dotenv: '\nSLACK_BOT_TOKEN=xapp-secret' }, '.env, line 2: `SLACK_BOT_TOKEN` must be the Bot User OAuth Token'],
    [{ dotenv: 'SLACK_BOT_TOKEN=\nxoxb-secret' }, '.env, line 2: expected NAME=value'],
    [{ dotenv: 'SLACK_BOT_TOKEN="xoxb-secret' }, '.env, line 1: the value of `SLACK_BOT_TOKEN` opens a quote'],
    [{ env: { REDIS_URL: 'secret@localhost:6379' } }, 'The environment: `REDIS_URL` must be a URL'],
    [{ env: { PORT: '70000' } }, 'The environment: `PORT` must be a port number'],
    [{ env: { WHY_PENDING_ROLE: 'worker' } }, 'WHY_PENDING_ROLE=worker needs REDIS_URL'],
    [{ env: { WHY_PENDING_CLUSTERS: 'edge' } }, 'WHY_PENDING_CLUSTERS names edge, but the config has only default'],
  ])('is refused without repeating a secret (%#)', (given, sentence) => {
    expect(() => load(given)).toThrow(ConfigError);
    expect(() => load(given)).toThrow(sentence);
    expect(() => load(given)).not.toThrow('secret');
  });

  test.each([
    [{}, ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN']],
    [{ SLACK_BOT_TOKEN: 'xoxb-1' }, ['SLACK_APP_TOKEN']],
    [{ SLACK_BOT_TOKEN: 'xoxb-1', SLACK_SIGNING_SECRET: 'abc' }, undefined],
    [{ SLACK_BOT_TOKEN: 'xoxb-1', WHY_PENDING_ROLE: 'worker', REDIS_URL: 'redis://127.0.0.1' }, undefined],
  ])('says which credentials are missing (%#)', (env, names) => {
    expect(missingCredentials(load({ env }).env)?.match(/\w+(?= is missing)/g)).toEqual(names);
  });
});

describe('a file that is built to be slow', () => {
  const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
  const doubling = lines(40, (index) => `k${index + 1}: &a${index + 1} [*a${index}, *a${index}]`);
  const merging = lines(40, (index) => `k${index + 1}: &a${index + 1} { <<: [*a${index}, *a${index}] }`);

  test.each([
    ['many aliases', { yaml: `a: &a x\nb: [${'*a, '.repeat(50_000)}]` }, /line 2: the file has more than 500 aliases/],
    ['aliases of aliases', { yaml: `k0: &a0 [x, x]\n${doubling}` }, /Excessive alias count/],
    ['merges of merges', { yaml: `k0: &a0 { x: 1 }\n${merging}` }, /Excessive alias count/],
    ['an alias inside its own anchor', { yaml: 'alerts: &a\n  digest: *a' }, /is not a setting/],
    ['many keys', { yaml: lines(20_000, (index) => `k${index}: 1`) }, /And 19990 more/],
    ['many open quotes', { dotenv: lines(50_000, (index) => `K${index}=“x`) }, /line 1: .* not closed/],
  ])('is refused: %s', (_, files, message) => expect(() => load(files)).toThrow(message));
});

test.each(['%zz', 'a/b', 'a#b'])('a Redis password with %s is told to be percent-encoded', (password) => {
  expect(() => load({ env: { REDIS_URL: `redis://:${password}@host` } })).toThrow(/REDIS_URL.*percent-encoded/);
});
