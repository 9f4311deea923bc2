import { expect, test } from 'vitest';
import { alertScope, channelScope, covers, personScope } from '../../src/access/scope.js';
import { Config } from '../../src/config/schema/config.js';

const config = Config.parse({
  clusters: [{ name: 'prod' }, { name: 'dev' }],
  alerts: { channel: 'CALERTS' },
  access: {
    rules: [
      { channels: ['CSHOP'], namespaces: ['shop'] },
      { channels: ['CSHOP'], slackUsers: ['UDEV'], namespaces: ['*'], clusters: ['dev'] },
      { slackGroups: ['SPLATFORM', 'SUNREADABLE'], namespaces: ['kube-*'] },
    ],
  },
});

test.each([
  ['shop', 'shop', true],
  ['shop', 'shop-2', false],
  ['team-*', 'team-a', true],
  ['team-*', 'my-team-a', false],
  ['*-prod', 'a-prod-2', false],
  ['a*b*c', 'a-b-c', true],
  ['ab*ba', 'aba', false],
])('%s covers %s: %s', (pattern, namespace, expected) => expect(covers([pattern], namespace)).toBe(expected));

test('without rules every channel sees everything', () =>
  expect(channelScope(Config.parse({}), 'default', 'CANY')).toEqual(['*']));

test('with rules a channel sees what they give it in that cluster', () => {
  expect(channelScope(config, 'prod', 'CSHOP')).toEqual(['shop']);
  expect(channelScope(config, 'dev', 'CSHOP')).toEqual(['shop', '*']);
  expect(channelScope(config, 'prod', 'CRANDOM')).toEqual([]);
  expect(channelScope(config, 'prod', 'CALERTS')).toEqual(['*']);
});

test('routing opens a namespace to a channel unless a rule names that channel', () => {
  expect(alertScope(config, 'prod', 'CROUTED', ['billing'])).toEqual(['billing']);
  expect(alertScope(config, 'prod', 'CSHOP', ['billing'])).toEqual(['shop']);
});

test('a person sees what their groups and their own rules give', () => {
  expect(personScope(config, 'prod', { id: 'UOPS', slackGroups: ['SPLATFORM'] })).toEqual(['kube-*']);
  expect(personScope(config, 'prod', { id: 'UDEV', slackGroups: [] })).toEqual([]);
  expect(personScope(config, 'dev', { id: 'UDEV', slackGroups: [] })).toEqual(['*']);
});
