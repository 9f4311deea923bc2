import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { openState } from '../../src/state/state.js';
import { temporaryFolder } from '../support/processes.js';
import { describeContract } from './contract.js';

const folder = temporaryFolder('state');
const dataDir = join(folder.path, 'data');
const wipe = () => rmSync(dataDir, { recursive: true, force: true });
afterAll(folder.remove);

describe('the contract', () => describeContract((warn) => openState({ dataDir, warn }), wipe));

describe('the data folder', () => {
  const WORDS = { name: 'words', version: 1, schema: z.string(), ttlMs: 60_000 };
  const recordFiles = () => readdirSync(dataDir).filter((name) => name.includes('.json'));
  afterEach(() => {
    vi.useRealTimers();
    wipe();
  });

  test('drops a half-written file, sets a damaged one aside, and keeps the rest private', async () => {
    const first = await openState({ dataDir });
    await first.records.of(WORDS).put('a', 'kept');
    await first.close();
    const [file] = recordFiles();
    expect(statSync(join(dataDir, file)).mode & 0o777).toBe(0o600);
    writeFileSync(join(dataDir, `${file}.new`), '{"shelf":');
    writeFileSync(join(dataDir, `${'0'.repeat(32)}.json`), '{"shelf":');
    const warn = vi.fn();
    const second = await openState({ dataDir, warn });
    expect(await second.records.of(WORDS).values()).toEqual(['kept']);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('damaged')]]);
    expect(recordFiles().sort()).toEqual([`${'0'.repeat(32)}.json.damaged`, file]);
    await second.close();
  });

  test('loses the files of expired records', async () => {
    vi.useFakeTimers();
    const state = await openState({ dataDir });
    await state.records.of(WORDS).put('a', 'brief');
    expect(recordFiles()).toHaveLength(1);
    vi.advanceTimersByTime(120_000);
    expect(recordFiles()).toEqual([]);
    await state.close();
  });

  test('is refused while a process with the same pid uses it, as in another container', async () => {
    const first = await openState({ dataDir });
    await expect(openState({ dataDir })).rejects.toThrow(`Process ${process.pid} is using the data folder`);
    await first.close();
  });

  test('is taken over from a killed process that had the same pid', async () => {
    await (await openState({ dataDir })).close();
    const owner = join(dataDir, 'owner.pid');
    const lastTouched = new Date(Date.now() - 4500);
    writeFileSync(owner, String(process.pid));
    utimesSync(owner, lastTouched, lastTouched);
    const state = await openState({ dataDir });
    expect(statSync(owner).mtimeMs).toBeGreaterThan(lastTouched.getTime() + 4000);
    await state.close();
  });

  test('is refused while another process uses it, or if it cannot be made', async () => {
    await (await openState({ dataDir })).close();
    writeFileSync(join(dataDir, 'owner.pid'), String(process.ppid));
    await expect(openState({ dataDir })).rejects.toThrow(`Process ${process.ppid} is using the data folder`);
    await expect(openState({ dataDir: join(dataDir, 'owner.pid', 'below') })).rejects.toThrow(
      /cannot be used \(ENOTDIR\)/,
    );
  });
});
