import { expect, test, vi } from 'vitest';
import { listEach } from '../../../src/cluster/api/streams.js';
import { PROTOBUF } from '../../../src/cluster/wire/protobuf-list.js';
import { podPage } from './encode.js';

const PODS = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };
const [first, second] = [podPage(['a', 'b'], 'second'), podPage(['c'])];

/** Lists pages that are given by their token, and logs what happens in order. */
function listing(pages) {
  const log = [];
  async function* chunksOf(token) {
    try {
      for (let at = 0; at < pages[token].length; at += 50) yield pages[token].subarray(at, at + 50);
    } finally {
      log.push(`closed ${token}`);
    }
  }
  async function open({ query: { continue: token = 'first' } }) {
    log.push(`asked ${token}`);
    if (!pages[token]) throw new Error('expired');
    return { contentType: PROTOBUF, body: chunksOf(token) };
  }
  const transport = { open, garbled: () => new Error('garbled') };
  return { log, done: listEach(transport, PODS, { slim: true }, ({ metadata }) => log.push(metadata.name)) };
}

test('the next page of pods is asked for before this one is decoded, and the order is kept', async () => {
  const { log, done } = listing({ first, second });
  expect(await done).toBe('42');
  expect(log).toEqual(['asked first', 'asked second', 'a', 'b', 'closed first', 'c', 'closed second']);
});

test('a next page that is refused fails the list', async () => {
  await expect(listing({ first }).done).rejects.toThrow('expired');
});

test('a page that is cut short closes the one that was asked for ahead', async () => {
  const { log, done } = listing({ first: first.subarray(0, -1), second });
  await expect(done).rejects.toThrow('garbled');
  await vi.waitFor(() => expect(log).toContain('closed second'));
  expect(log).not.toContain('c');
});
