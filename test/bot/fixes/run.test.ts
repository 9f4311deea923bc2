import { expect, onTestFinished, test, vi } from 'vitest';
import { receive } from '../../../commands/slack/receive.js';
import { AUDIT } from '../../../src/bot/fixes/audit.js';
import { Collection } from '../../../src/state/collection.js';
import { EmbeddedStorage } from '../../../src/state/embedded/storage.js';
import { StateUnavailableError } from '../../../src/state/errors.js';
import { textOf } from '../../support/slack/stand-in.js';
import { MINUTE, SECOND } from '../alerts/timeline.js';
import { ANN, alerted, VISITOR } from '../world.js';

test('a write whose answer is lost is reported as done and can be undone, however long the API server stays away', async () => {
  const { world, alert } = await alerted();
  world.api.afterPatch = () => Object.assign(world.api, { away: true, afterPatch() {} });
  await world.click(ANN, alert, 'apply');
  await world.pass(12 * MINUTE);
  world.api.away = false;
  await world.pass(15 * SECOND);
  expect(world.find(/half done|Nothing was changed/)).toBeUndefined();
  await world.click(ANN, world.find(/applied a fix/), 'undo');
  expect(world.poolOf('api')).toBe('highmem');
});

test('a write that was never sent is not made late, and the thread that was told to wait hears so', async () => {
  const { world, alert } = await alerted();
  const { patch } = world.api;
  world.api.patch = (...call) => patch(...call).finally(() => Object.assign(world.api, { away: true, patch }));
  await world.click(ANN, alert, 'apply');
  await world.pass(12 * MINUTE);
  world.api.away = false;
  await world.pass(15 * SECOND);
  expect(world.replies(alert).slice(0, 2)).toEqual([
    expect.stringContaining('held up'),
    expect.stringMatching(/^Nothing was changed.*too old/),
  ]);
  expect(world.poolOf('api')).toBe('highmem');
});

test('clicks beyond the rate get one audit record a minute', async () => {
  const { world, alert } = await alerted({ limits: { commandsPerMinute: 1 } });
  for (let times = 0; times < 4; times++) await world.click(VISITOR, alert, 'apply');
  const reasons = (await world.services.records.of(AUDIT).values()).map(({ reason }) => reason);
  expect(reasons.sort()).toEqual([
    expect.stringContaining('requests in a minute'),
    expect.stringContaining('not an operator'),
  ]);
});

test('a user group that cannot be read grants nothing, and only groups that bear on the fix are read', async () => {
  const entry = (group, namespace) => ({
    slackGroups: [group],
    namespaces: [namespace],
    kubernetesGroups: ['why-pending:a'],
  });
  const { world, alert } = await alerted({
    remediation: { operators: [entry('S0SHOP', 'shop'), entry('S0BANK', 'bank')] },
  });
  const read = [];
  world.services.slack.groupMembers = (group) => Promise.reject(new Error(read.push(group)));
  const [refusal] = await world.click(ANN, alert, 'apply');
  expect(textOf(refusal)).toMatch(/not an operator[\s\S]*did not say who is in the user group `S0SHOP`/);
  expect(read).toEqual(['S0SHOP']);
});

test('no sweep or command reads a whole collection, and a flood of commands reads nothing', async () => {
  const { world } = await alerted({ limits: { commandsPerMinute: 3 } });
  const list = vi.spyOn(Collection.prototype, 'list');
  onTestFinished(() => list.mockRestore());
  for (const text of ['audit', 'snoozes', 'shop/api']) expect(await world.ask(ANN, text)).not.toEqual([]);
  await world.pass(MINUTE);
  expect(list).not.toHaveBeenCalled();

  const ids = vi.spyOn(world.storage, 'ids');
  const mention = { id: 'm', at: 0, user: ANN, channel: 'C0TEAM', threadTs: '0' };
  await expect(receive(world.services, mention, 'shop/api')).rejects.toThrow('requests in a minute');
  expect(ids).not.toHaveBeenCalled();
});

test('a fix is in the log before it is written, and survives a store that fails as it lands and returns empty', async () => {
  const { world, alert } = await alerted();
  const logged = [];
  world.services.log.info = ({ audit }) =>
    audit?.stage && logged.push([audit.stage, audit.object, audit.user, world.poolOf('api')]);
  const { storage } = world;
  world.api.afterPatch = () => {
    const empty = new EmbeddedStorage(undefined, () => {});
    world.api.afterPatch = () => {};
    world.queue.length = 0;
    for (const method of ['get', 'ids', 'getMany']) storage[method] = empty[method].bind(empty);
    storage.swap = async () => {
      storage.swap = empty.swap.bind(empty);
      throw new StateUnavailableError('Redis cannot be reached.');
    };
  };
  await world.click(ANN, alert, 'apply');
  await world.pass(5 * SECOND);
  expect(logged).toEqual([
    ['about to be written', 'Deployment/shop/api', ANN, 'highmem'],
    ['done', 'Deployment/shop/api', ANN, 'high-mem'],
  ]);
  expect(world.replies(alert)).toEqual([
    expect.stringContaining('applied a fix'),
    expect.stringContaining('The fix worked'),
  ]);
  await world.click(ANN, world.find(/applied a fix/), 'undo');
  expect(world.poolOf('api')).toBe('highmem');
});
