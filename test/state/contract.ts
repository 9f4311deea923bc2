import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineCollection } from '../../src/state/collection.js';
import { LockBusyError, PermanentFailure, RetryAfter } from '../../src/state/errors.js';

const NOTES = defineCollection({ name: 'notes', version: 1, schema: z.object({ count: z.number() }), ttlMs: 60_000 });
const QUEUE = { cluster: 'prod', lane: 'commands' } as const;
const PATIENT = { timeout: 30_000, interval: 20 };

function gate() {
  let open;
  const passed = new Promise((resolve) => {
    open = resolve;
  });
  return { open, passed };
}

/** What both backends must do. `open(warn)` gives the state on the same data until `wipe` is called. */
export function describeContract(open, wipe) {
  let state, records, jobs, warnings;
  const reopen = async () => {
    await state?.close();
    state = await open((message) => warnings.push(message));
    ({ records, jobs } = state);
  };
  beforeEach(async () => {
    warnings = [];
    await reopen();
  });
  afterEach(async () => {
    await jobs.drain();
    await state.close();
    state = undefined;
    await wipe();
  });

  describe('records', () => {
    test('are written, listed and deleted, under any id', async () => {
      const notes = records.of(NOTES);
      const ids = ['Deployment/shop/api', '../../up', 'a:b *', '日本語'];
      for (const [count, id] of ids.entries()) await notes.put(id, { count });
      await notes.delete('a:b *');
      expect(await notes.get('../../up')).toEqual({ count: 1 });
      expect(await notes.get('a:b *')).toBeUndefined();
      expect((await notes.list()).map(({ id }) => id).sort()).toEqual(['../../up', 'Deployment/shop/api', '日本語']);
    });

    test('are kept apart by scope and version, and survive a restart', async () => {
      await records.of(NOTES, 'prod').put('a', { count: 1 });
      await reopen();
      expect(await records.of(NOTES, 'prod').values()).toEqual([{ count: 1 }]);
      expect(await records.of(NOTES, 'edge').values()).toEqual([]);
      expect(await records.of({ ...NOTES, version: 2 }, 'prod').values()).toEqual([]);
    });

    test('lose no concurrent update, and are created once', async () => {
      const notes = records.of(NOTES);
      const many = (act) => Promise.all(Array.from({ length: 20 }, act));
      await many(() => notes.update('a', (note) => ({ count: (note?.count ?? 0) + 1 })));
      expect(await notes.get('a')).toEqual({ count: 20 });
      expect((await many(() => notes.create('b', { count: 1 }))).filter(Boolean)).toHaveLength(1);
    });

    test('are mirrored by reading only what has changed, and read newest first a page at a time', async () => {
      let reads = 0;
      const writer = records.of(NOTES);
      const reader = records.of({ ...NOTES, schema: NOTES.schema.refine(() => ++reads) });
      const counts = async () => (await reader.mirrored()).map(({ count }) => count).sort((a, b) => a - b);
      const all = [...Array(120).keys()];
      for (const count of all) await writer.put(`n${count}`, { count });
      // Writes of the last three seconds are always read again.
      await sleep(3200);
      expect(await counts()).toEqual(all);

      reads = 0;
      await writer.put('n0', { count: 500 });
      await writer.delete('n1');
      await sleep(5);
      await writer.put('new', { count: 501 });
      expect(await counts()).toEqual([...all.slice(2), 500, 501]);
      expect(reads).toBe(2);
      expect((await reader.newest(1000).next()).value).toEqual({ count: 501 });
      expect(reads).toBe(102);
    });

    test('expire', async () => {
      const notes = records.of(NOTES);
      await notes.put('lasting', { count: 1 });
      await notes.put('brief', { count: 2 }, { ttlMs: 50 });
      await expect.poll(() => notes.values(), PATIENT).toEqual([{ count: 1 }]);
      expect(await notes.create('brief', { count: 3 })).toBe(true);
    });

    test('that break the schema are refused on writing, and reported on reading', async () => {
      await expect(records.of(NOTES).put('a', { count: 'many' })).rejects.toThrow();
      await records.of({ ...NOTES, schema: z.string() }).put('a', 'text');
      expect(await records.of(NOTES).get('a')).toBeUndefined();
      expect(warnings).toEqual([expect.stringContaining('notes.v1/a')]);
      await records.of(NOTES).put('a', { count: 1 });
      expect(await records.of(NOTES).get('a')).toEqual({ count: 1 });
    });

    test('that break the schema can be deleted, and created afresh', async () => {
      const texts = records.of({ ...NOTES, schema: z.string() });
      for (const id of ['a', 'b']) await texts.put(id, 'text');
      await records.of(NOTES).delete('a');
      expect(await texts.get('a')).toBeUndefined();
      expect(await records.of(NOTES).create('b', { count: 1 })).toBe(true);
      expect(await records.of(NOTES).values()).toEqual([{ count: 1 }]);
    });

    test('a lock has one holder, and is given up after a failure', async () => {
      const [entered, leave] = [gate(), gate()];
      const holder = records.withLock('target', async (lock) => {
        entered.open();
        await leave.passed;
        await lock.confirm();
        throw new Error('failed inside');
      });
      await entered.passed;
      await expect(records.withLock('target', async () => {})).rejects.toThrow(LockBusyError);
      const waiter = records.withLock('target', async () => 'second', { waitMs: 30_000 });
      leave.open();
      await expect(holder).rejects.toThrow('failed inside');
      expect(await waiter).toBe('second');
    });

    test('a counter counts within its window', async () => {
      await records.count('user', 60_000);
      expect(await records.count('user', 60_000)).toEqual({ count: 2, resetsInMs: expect.any(Number) });
      await records.count('brief', 20);
      await sleep(40);
      expect((await records.count('brief', 20)).count).toBe(1);
    });
  });

  describe('jobs', () => {
    function collect(act = (_delivery) => {}, queue = QUEUE) {
      const seen = [];
      jobs.work(queue, 2, async (delivery) => {
        seen.push({ ...delivery, at: Date.now() });
        await act(delivery);
      });
      return seen;
    }

    test('reach only their own cluster and lane, however busy another is', async () => {
      const stuck = gate();
      collect(() => stuck.passed, { ...QUEUE, lane: 'posts' });
      for (const index of [1, 2, 3]) await jobs.enqueue({ ...QUEUE, lane: 'posts' }, 'alert', index);
      await jobs.enqueue({ ...QUEUE, cluster: 'edge' }, 'far', {});
      await jobs.enqueue(QUEUE, 'answer', { text: 'hello' });
      const seen = collect();
      await expect
        .poll(() => seen, PATIENT)
        .toMatchObject([{ name: 'answer', payload: { text: 'hello' }, attempt: 1 }]);
      expect(await jobs.depth({ ...QUEUE, cluster: 'edge' })).toBe(1);
      stuck.open();
    });

    test('wait out their delay, across a restart', async () => {
      const dueAt = Date.now() + 300;
      await jobs.enqueue(QUEUE, 'later', {}, { delayMs: 300 });
      await reopen();
      const seen = collect();
      await expect.poll(() => seen, PATIENT).toHaveLength(1);
      expect(seen[0].at).toBeGreaterThanOrEqual(dueAt);
    });

    test('with one key collapse while waiting, and into one more run while running', async () => {
      const finish = gate();
      for (const index of [1, 2]) await jobs.enqueue(QUEUE, 'job', index, { dedupeKey: 'a:b' });
      const seen = collect(() => finish.passed);
      await expect.poll(() => seen, PATIENT).toHaveLength(1);
      for (const index of [3, 4]) await jobs.enqueue(QUEUE, 'job', index, { dedupeKey: 'a:b' });
      expect(await jobs.depth(QUEUE)).toBe(0);
      finish.open();
      await expect.poll(() => seen.map(({ payload }) => payload), PATIENT).toEqual([1, 4]);
    });

    test('spend attempts on errors, none on a postponement, and all on a permanent failure', async () => {
      const seen = collect(({ name }) => {
        if (name === 'hopeless') throw new PermanentFailure('no');
        if (name === 'failing') throw new Error('no');
        if (runs('postponed').length < 3) throw new RetryAfter(10);
      });
      const runs = (wanted) =>
        seen.filter(({ name }) => name === wanted).map((run) => [run.attempt, run.isLastAttempt]);
      for (const name of ['hopeless', 'postponed', 'failing']) await jobs.enqueue(QUEUE, name, {}, { attempts: 2 });
      await expect
        .poll(() => runs('failing'), PATIENT)
        .toEqual([
          [1, false],
          [2, true],
        ]);
      await expect.poll(() => runs('postponed'), PATIENT).toEqual(Array(3).fill([1, false]));
      expect(runs('hopeless')).toHaveLength(1);
    });

    test('are finished by a drain, which leaves later ones queued', async () => {
      let finished = false;
      const seen = collect(async () => {
        await sleep(100);
        finished = true;
      });
      await jobs.enqueue(QUEUE, 'running', {});
      await expect.poll(() => seen, PATIENT).toHaveLength(1);
      await jobs.drain();
      expect(finished).toBe(true);
      await jobs.enqueue(QUEUE, 'late', {});
      expect(await jobs.depth(QUEUE)).toBe(1);
    });
  });
}
