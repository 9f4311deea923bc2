import { randomUUID } from 'node:crypto';
import { defineCollection } from '../collection.js';
import { DEFAULT_ATTEMPTS, type Jobs, type Lane, type QueueName, queueId } from '../jobs.js';
import { Records } from '../records.js';
import { Folder } from './folder.js';
import { Queue, QueuedJob } from './queue.js';
import { EmbeddedStorage } from './storage.js';

const JOURNAL = defineCollection({ name: 'jobs', version: 1, schema: QueuedJob, ttlMs: 86_400_000 });

/** The other lanes are refilled by the sweep that follows a start. */
const JOURNALLED: readonly Lane[] = ['commands', 'fixes'];

const EXPIRY_EVERY_MS = 60_000;

export async function openEmbedded(dataDir: string | undefined, warn: (message: string) => void) {
  const folder = dataDir === undefined ? undefined : new Folder(dataDir);
  await folder?.lock();
  const storage = new EmbeddedStorage(folder, warn);
  const records = new Records(storage, warn);
  const queues = new Map<string, { queue: Queue; restored: Promise<void> }>();

  const open = (name: QueueName) => {
    let entry = queues.get(queueId(name));
    if (!entry) {
      const queue = new Queue(JOURNALLED.includes(name.lane) ? records.of(JOURNAL, queueId(name)) : undefined, warn);
      entry = { queue, restored: queue.restore().catch((error: Error) => warn(error.message)) };
      queues.set(queueId(name), entry);
    }
    return entry;
  };
  const restored = (name: QueueName) => open(name).restored.then(() => open(name).queue);

  const jobs: Jobs = {
    async enqueue(queue, name, payload, { delayMs = 0, dedupeKey, attempts = DEFAULT_ATTEMPTS } = {}) {
      const job = { id: randomUUID(), name, json: JSON.stringify(payload), dueAt: Date.now() + delayMs };
      await (await restored(queue)).add({ ...job, attempt: 1, attempts, dedupeKey });
    },
    work: (queue, concurrency, handle) => open(queue).queue.work(concurrency, handle),
    depth: async (queue) => (await restored(queue)).depth,
    async drain() {
      await Promise.all([...queues.values()].map(({ queue }) => queue.drain()));
    },
  };

  const expiry = setInterval(() => {
    try {
      storage.removeExpired();
    } catch (error) {
      warn((error as Error).message);
    }
  }, EXPIRY_EVERY_MS).unref();

  return {
    records,
    jobs,
    async close() {
      clearInterval(expiry);
      for (const { queue } of queues.values()) queue.close();
      folder?.release();
    },
  };
}
