import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deployment, node, withPods } from './objects.js';
import { temporaryFolder } from './processes.js';

const ONE_STUCK = [node('n1'), ...withPods(deployment('shop/api', { nodeSelector: { pool: 'none' } }), [null])];

/** The `clusters` of a config for a bot that needs no API server. By default, `shop/api` is stuck there. */
export function savedClusters(items: object[] = ONE_STUCK) {
  const file = join(temporaryFolder('saved').path, 'cluster.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return [{ name: 'prod', files: [file] }];
}
