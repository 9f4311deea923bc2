import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { freePort, LOOPBACK } from './ports.js';
import { startProcess, temporaryFolder } from './processes.js';
import { bundledBin } from './program.js';
import type { Slack, SlackMode } from './slack/stand-in.js';
import { waitFor } from './wait.js';

export interface BotOptions {
  slack: Slack;
  mode?: SlackMode;
  /** A path, such as `plane.kubeconfig`. Not needed for a config of saved clusters. */
  kubeconfig?: string;
  /** Without it, the bot keeps its state in `dataDir`. */
  redisUrl?: string;
  /** Give the same folder to a second bot to restart on the embedded state. */
  dataDir?: string;
  /** The config file's content: an object, or text as it is. */
  config?: object | string;
  /** More variables; undefined removes one. */
  env?: Record<string, string | undefined>;
  /** The command that stands for `why-pending`: a bundle of the source, unless told. */
  program?: string[];
}

export type Bot = Awaited<ReturnType<typeof launchBot>>;

/** Starts the real `why-pending serve` as a child process, and waits until it is ready. */
export async function startBot(options: BotOptions): Promise<Bot> {
  const bot = await launchBot(options);
  try {
    await bot.ready();
  } catch (error) {
    await bot.kill();
    throw error;
  }
  return bot;
}

/** Starts `why-pending VERB` without waiting. It runs in an empty folder, and sees no .env or variable of the developer's. */
export async function launchBot(options: BotOptions, verb = 'serve') {
  const { slack, mode = 'socket', config, program = [process.execPath, bundledBin()] } = options;
  const folder = temporaryFolder('bot');
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const configFile = join(folder.path, 'config.yaml');
  if (config) writeFileSync(configFile, typeof config === 'string' ? config : stringify(config));
  const env = {
    PATH: process.env.PATH,
    HOME: folder.path,
    TMPDIR: process.env.TMPDIR,
    ...slack.env(mode),
    HOST: LOOPBACK,
    PORT: String(port),
    KUBECONFIG: options.kubeconfig ?? join(folder.path, 'no-kubeconfig'),
    REDIS_URL: options.redisUrl,
    WHY_PENDING_DATA_DIR: options.redisUrl ? undefined : (options.dataDir ?? join(folder.path, 'data')),
    WHY_PENDING_CONFIG: config ? configFile : undefined,
    ...options.env,
  };
  const [command, ...args] = [...program, verb];
  const child = startProcess(command as string, args, { cwd: folder.path, env });
  const requestUrl = `${url}/slack/events`;
  const leaveRotation = () => slack.delivery.requestUrls.delete(requestUrl);
  const exited = child.exited.finally(() => {
    leaveRotation();
    folder.remove();
  });
  const signal = (name: NodeJS.Signals) => {
    leaveRotation();
    return child.kill(name).then(() => exited);
  };
  const waitOptions = { giveUp: child.obituary, detail: () => child.output().slice(-3000) };

  return {
    /** The base of /healthz, /readyz and /metrics. */
    url,
    pid: child.pid,
    /** Its exit code, or null after SIGKILL. */
    exited,
    /** All that it has printed. */
    logs: child.output,
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
    /** Waits for `path` to answer 200. From then on, in HTTP mode, the stand-in delivers to this bot. */
    async ready(path = '/readyz') {
      await waitFor(`the bot's ${path}`, async () => (await fetch(url + path)).ok, waitOptions);
      if (mode === 'http') slack.delivery.requestUrls.add(requestUrl);
    },
    /** SIGTERM, so that it drains. */
    stop: () => signal('SIGTERM'),
    /** SIGKILL. */
    kill: () => signal('SIGKILL'),
  };
}
