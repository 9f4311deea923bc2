import { Command } from 'commander';
import { startBot } from '../support/bot.js';
import { startSlack } from '../support/slack/stand-in.js';
import { type DemoCluster, liveCluster, savedClusters } from './clusters.js';
import { startPage } from './server.js';

const options = new Command('npm run demo --')
  .description('Runs the real bot against a throwaway cluster and a simulated Slack.')
  .option('--saved', 'serve saved example clusters read-only, without a control plane')
  .option('--port <number>', 'the port of the page; another is taken if it is busy', '8700')
  .parse()
  .opts();

const started: { stop(): Promise<unknown> }[] = [];
let stopping = false;

async function stop(code: number): Promise<void> {
  if (stopping) return;
  stopping = true;
  for (const part of started.reverse()) await part.stop();
  console.log('\nStopped.');
  // What was still starting is ended, and its files removed, when this process is.
  process.exit(code);
}

async function chooseCluster(): Promise<DemoCluster> {
  if (!options.saved) {
    console.log('Starting a throwaway Kubernetes control plane. Your own kubeconfig is not touched.');
    try {
      return await liveCluster();
    } catch (error) {
      console.log(`No control plane can be had here. ${(error as Error).message.split('\n')[0]}`);
    }
  }
  console.log('Serving saved example clusters, read-only: diagnoses are real, but no fix can be applied.');
  return savedClusters();
}

async function run(): Promise<void> {
  const cluster = await chooseCluster();
  started.push(cluster);
  // A laptop that is starting five servers can miss Slack's three seconds.
  const slack = await startSlack({ history: true, patienceMs: 15_000 });
  started.push(slack);
  const bot = await startBot({ slack, ...cluster.bot });
  started.push({ stop: bot.kill });
  const page = await startPage(slack, cluster, Number(options.port));
  started.push(page);
  console.log(`\nOpen ${page.url} for the simulated Slack. Ctrl-C stops everything.`);
  if (cluster.kubeconfig) console.log(`For kubectl: export KUBECONFIG=${cluster.kubeconfig}`);
  await bot.exited;
  if (!stopping) throw new Error(`The bot exited.\n${bot.logs().slice(-2000)}`);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stop(0));

await run().catch((error) => {
  if (!stopping) console.error(error.message);
  return stop(1);
});
