import { expect, test } from 'vitest';
import { createLog } from '../../src/telemetry/log.js';

test.each([
  ['a bot token', 'xoxb-1-2-s3cr3t'],
  ['an app token', 'xapp-1-A-s3cr3t'],
  ['a bearer token', 'Authorization: Bearer s3cr3t.abc'],
  ['a ServiceAccount token', 'eyJhbGciOi.eyJzdWIiOi.s3cr3t'],
  ['a password in a URL', 'rediss://user:p@s3cr3t@redis.example.test:6380'],
  ['a response URL', 'https://hooks.slack.com/commands/T1/2/s3cr3t'],
  ['a socket ticket', 'wss://slack.example.test/link/?ticket=s3cr3t&app_id=1'],
  ['a configured secret', 'sign"ing-s3cr3t'],
])('the log holds no %s, wherever it was put', (_, secret) => {
  const lines = [];
  const log = createLog({ secrets: ['sign"ing-s3cr3t', undefined], stream: { write: (line) => lines.push(line) } });
  const err = Object.assign(new Error(`refused ${secret}`, { cause: new Error(secret) }), {
    request: { key: 's3cr3t' },
  });
  log.child({ nested: { list: [secret] } }).error({ err, pod: 'shop/api' }, `sent ${secret} once`);
  expect(lines.join()).not.toContain('s3cr3t');
  expect(JSON.parse(lines[0])).toMatchObject({
    level: 'error',
    pod: 'shop/api',
    msg: expect.stringMatching(/^sent .* once$/),
  });
});
