import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { inCi } from '../support/binaries.js';
import { setup as installServers } from '../support/install-servers.js';
import { buildImages } from '../support/node/images.js';
import { busybox, nodePrograms } from '../support/node/programs.js';
import { createSandbox, obstacleToNodes } from '../support/node/sandbox.js';
import { temporaryFolder } from '../support/processes.js';

/* `npm run test:node [SUITE…]`: each suite runs in a sandbox of its own, with real kubelets. */

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const VITEST = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/node/vitest.config.ts'];

async function runSuite(name: string, env = {}): Promise<boolean> {
  const sandbox = await createSandbox();
  const [program, ...args] = [...sandbox.enter, process.execPath, ...VITEST, `test/node/${name}.test.ts`];
  const child = spawn(program, args, { cwd: ROOT, stdio: 'inherit', env: { ...process.env, ...sandbox.env, ...env } });
  const [code] = await once(child, 'exit');
  await sandbox.stop();
  return code === 0;
}

/** The build needs the network, so it runs outside the sandbox. */
async function runChartSuite(): Promise<boolean> {
  const images = temporaryFolder('images');
  try {
    console.log('Building deploy/Dockerfile.');
    await buildImages(images.path);
    return await runSuite('chart', { BUILT_IMAGES: images.path });
  } catch (error) {
    console.error(`The image could not be built. ${(error as Error).message}`);
    return false;
  } finally {
    images.remove();
  }
}

const SUITES = { causes: () => runSuite('causes'), loop: () => runSuite('loop'), chart: runChartSuite };

async function main(names: string[]): Promise<number> {
  const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
  if (unknown) {
    console.error(`There is no suite "${unknown}". The suites are ${Object.keys(SUITES).join(', ')}.`);
    return 2;
  }
  const obstacle = await obstacleToNodes();
  if (obstacle) {
    console.error(`The tests with a real kubelet cannot run on this machine: ${obstacle}`);
    return inCi ? 1 : 0;
  }
  await Promise.all([installServers().then(nodePrograms), busybox()]);
  const passed = await Promise.all((names.length > 0 ? names : Object.keys(SUITES)).map((name) => SUITES[name]()));
  return passed.every(Boolean) ? 0 : 1;
}

process.exitCode = await main(process.argv.slice(2));
